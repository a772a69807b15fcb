RUNS = """Car,Driver,Distance (km),Laps,Place,Day
Grey,Ana Ruiz (ESP),310,9,2nd,3 March 2024
Blue,Tom Berg,250,4,10th,5 March 2024
Red,Li Wen,,7,1st,2 April 2024
Green,Tom Berg,120,2,3rd,1 May 2025
"""
SHOP = {
    "buyers.csv": "id,name,town\n1,Holm,Ystad\n2,Ruiz,Vigo\n3,Wen,Ystad\n",
    "orders.csv": "id,buyer_id,amount\n1,1,10\n2,1,25\n3,2,7\n4,3,1\n",
    "shelves.csv": "code,aisle\nA1,north\nB2,south\n",
}
LOG = "".join(
    f"2024-05-01 {9 + n // 10:02}:{n % 10 * 6:02}:00 "
    + (f"ERROR disk {n % 2} failed\n" if n % 7 == 0 else f"INFO sent {n} bytes to host{n % 3}\n")
    for n in range(30)
)
