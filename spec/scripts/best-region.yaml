# Stands in for the model, so that no API key is needed. The Python really runs, and the answer is what it prints.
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
        target, currency = sales_target(region)["revenue"], os.environ["CURRENCY"]
        print(f"The {region} sold most: {total:,.2f} {currency}, against a target of {target:,.2f}.")
  - echo: stdout
