analyst:
  - call: python
    args:
      code: |
        import csv
        from collections import Counter

        revenue = Counter()
        with open("/data/sales.csv", newline="") as file:
            for row in csv.DictReader(file):
                revenue[row["region"]] += int(row["units"]) * float(row["price"])
        revenue
  - call: python
    args:
      code: |
        import os

        with open("/out/revenue.csv", "w", newline="") as file:
            csv.writer(file).writerows(revenue.most_common())
        region, total = revenue.most_common(1)[0]
        {"region": region, "revenue": total, "target": sales_target(region)["revenue"], "currency": os.environ["CURRENCY"]}
  - echo: true
