analyst:
  - call: python
    args:
      code: |
        import matplotlib.pyplot as plt
        import pandas as pd

        sales = pd.read_excel("/artifacts/Sales 2026.xlsx")
        sales["revenue"] = sales.units * sales.price
        revenue = sales.pivot_table("revenue", index="quarter", columns="region", aggfunc="sum")
        revenue.to_excel("/artifacts/Revenue 2026.xlsx")

        revenue.plot.bar(title="Revenue by quarter", xlabel="", ylabel="EUR", rot=0, figsize=(7, 4))
        plt.show()
        revenue.sum().to_dict()
  - text: The chart shows each region's revenue by quarter, and Revenue 2026.xlsx has the figures.
