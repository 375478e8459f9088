# `sam build` runs these from the root of the clone.

build-Socket:
	python3 infra/bundle.py socket "$(ARTIFACTS_DIR)"

build-Front:
	python3 infra/bundle.py front "$(ARTIFACTS_DIR)"

build-SignIn:
	python3 infra/bundle.py signin "$(ARTIFACTS_DIR)"

build-Admin:
	python3 infra/bundle.py admin "$(ARTIFACTS_DIR)"

build-Jose:
	python3 infra/bundle.py jose "$(ARTIFACTS_DIR)/python"
