"""An order, from the basket to the receipt."""

from payments import charge


class Order:
    def __init__(self, number, prices):
        self.number = number
        self.total = sum(prices)

    def check_out(self, gateway):
        return charge(gateway, self)
