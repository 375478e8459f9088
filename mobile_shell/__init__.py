"""The shell: a Flet app that shows web apps in tabs and hosts their bridge."""
