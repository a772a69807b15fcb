"""Takes payments through a gateway."""

RETRIES = 3


class GatewayTimeout(Exception):
    pass


def charge(gateway, order):
    for _ in range(RETRIES):
        if receipt := gateway.pay(order.total):
            return receipt
    raise GatewayTimeout(order.number)
