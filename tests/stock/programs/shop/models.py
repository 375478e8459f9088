"""Models of the kind that a company puts in Django's admin, with the usual kinds of field."""

from django.db import models


class Customer(models.Model):
    name = models.CharField(max_length=80, unique=True)
    email = models.EmailField(blank=True)
    tier = models.CharField(max_length=1, choices={"b": "Basic", "s": "Silver", "g": "Gold"}, default="b")
    active = models.BooleanField(default=True)
    notes = models.TextField(blank=True)

    def __str__(self):
        return self.name


class Order(models.Model):
    reference = models.CharField(max_length=20, unique=True)
    customer = models.ForeignKey(Customer, models.PROTECT)
    due = models.DateField(null=True, blank=True)
    total = models.DecimalField(max_digits=8, decimal_places=2, default=0)
    paid = models.BooleanField(default=False)
    invoice = models.FileField(blank=True)

    def __str__(self):
        return self.reference


class Line(models.Model):
    order = models.ForeignKey(Order, models.CASCADE)
    item = models.CharField(max_length=80)
    quantity = models.PositiveIntegerField(default=1)

    def __str__(self):
        return self.item
