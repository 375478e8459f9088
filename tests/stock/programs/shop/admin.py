from django.contrib import admin

from .models import Customer, Line, Order


class Lines(admin.TabularInline):
    model = Line
    extra = 1


admin.site.register(Customer, list_display=["name", "email", "tier"], search_fields=["name"], list_filter=["tier"])
admin.site.register(
    Order, list_display=["reference", "customer", "due", "total", "paid"], search_fields=["reference"], inlines=[Lines]
)
