"""The folder that `flet build` makes the app from: its entry point, its icon and a company's set-up."""
