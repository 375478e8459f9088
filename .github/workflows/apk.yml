name: Android app

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  apk:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.14"
      - name: Install Flet's build command
        run: pip install "flet[cli]==1.0.5"
      # A set-up holds the relay's join key, so it may be kept in a secret and not in the repository.
      - name: Build in the company's set-up
        env:
          COMPANY_TOML: ${{ secrets.COMPANY_TOML }}
        run: |
          if [ -n "$COMPANY_TOML" ]; then printf '%s\n' "$COMPANY_TOML" > mobile_shell/phone/company.toml; fi
      - name: Make the build template
        run: python scripts/phone_template.py
      # It fetches Flutter, Java and the Android SDK itself. The pinned cryptography is built for Python 3.14 only.
      - name: Build
        run: flet build apk --python-version 3.14 --build-number "$GITHUB_RUN_NUMBER" --yes --no-rich-output
      - uses: actions/upload-artifact@v7
        with:
          name: pagewire-apk
          path: build/apk/*.apk
          if-no-files-found: error
