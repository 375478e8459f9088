"""Colours and type. Controls name colours by role, so light and dark need no redraw."""

import flet as ft

BACKGROUND = ft.Colors.SURFACE
CARD = ft.Colors.SURFACE_CONTAINER_LOWEST
WELL = ft.Colors.SURFACE_CONTAINER
LINE = ft.Colors.OUTLINE_VARIANT
INK = ft.Colors.ON_SURFACE
MUTED = ft.Colors.ON_SURFACE_VARIANT
ACCENT = ft.Colors.PRIMARY
TINT = ft.Colors.PRIMARY_CONTAINER
GOOD = ft.Colors.SECONDARY
CAUTION = ft.Colors.TERTIARY
BAD = ft.Colors.ERROR

RADIUS = 16
WIDE = 760
"""From this width on, the layout is a desktop's."""
SPLIT = 1100
"""From this width on, chat can stand beside a page."""
SIDEBAR = 244
PANEL = 400
"""The width of chat beside a page, and of a question."""

# Each role's colour in light and in dark.
_ROLES = {
    "primary": ("#4747D9", "#A9ADFF"),
    "on_primary": ("#FFFFFF", "#17175C"),
    "primary_container": ("#E8E9FF", "#2B2C63"),
    "on_primary_container": ("#26268C", "#E1E2FF"),
    "secondary": ("#0B7A55", "#5FD6A6"),
    "on_secondary": ("#FFFFFF", "#003823"),
    "secondary_container": ("#E8E9FF", "#2B2C63"),
    "on_secondary_container": ("#26268C", "#E1E2FF"),
    "tertiary": ("#9A5B00", "#F5BC62"),
    "on_tertiary": ("#FFFFFF", "#442B00"),
    "tertiary_container": ("#FFF1D6", "#3D2E12"),
    "on_tertiary_container": ("#5C3700", "#FFE2B0"),
    "error": ("#C22F3A", "#FF9A9F"),
    "on_error": ("#FFFFFF", "#5C0A12"),
    "error_container": ("#FFE6E7", "#47191E"),
    "on_error_container": ("#7D141D", "#FFD9DB"),
    "surface": ("#F6F6FA", "#111218"),
    "on_surface": ("#191A23", "#ECECF3"),
    "on_surface_variant": ("#5E6072", "#A3A5B8"),
    "surface_container_lowest": ("#FFFFFF", "#1B1C25"),
    "surface_container_low": ("#FBFBFD", "#1E1F29"),
    "surface_container": ("#EFEFF5", "#252632"),
    "surface_container_high": ("#EAEAF2", "#2A2B38"),
    "surface_container_highest": ("#E3E3ED", "#323342"),
    "outline": ("#8A8C9E", "#74768A"),
    "outline_variant": ("#E1E1EB", "#30313F"),
    "inverse_surface": ("#23242F", "#ECECF3"),
    "on_inverse_surface": ("#F6F6FA", "#191A23"),
}


def theme(*, dark: bool, font: str | None) -> ft.Theme:
    return ft.Theme(
        color_scheme_seed=_ROLES["primary"][0],
        color_scheme=ft.ColorScheme(**{role: pair[dark] for role, pair in _ROLES.items()}),
        font_family=font,
        scaffold_bgcolor=_ROLES["surface"][dark],
        divider_color=_ROLES["outline_variant"][dark],
        divider_theme=ft.DividerTheme(color=_ROLES["outline_variant"][dark], thickness=1, space=1),
        visual_density=ft.VisualDensity.STANDARD,
    )
