# `sam build` runs these from the root of the clone.

build-Socket:
	python3 infra/bundle.py socket "$(ARTIFACTS_DIR)"

build-Front:
	python3 infra/bundle.py front "$(ARTIFACTS_DIR)"
