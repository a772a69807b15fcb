"""Facts about the code that ran: what flowed into a value, and which lines it used. Review judges them."""
