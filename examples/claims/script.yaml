scorer:
  - text: '{"verdict": "pay", "payout": {"cents": 12000}}'
  - text: '{"verdict": "inspect", "payout": {"cents": 950000}}'
  - text: '{"verdict": "pay", "payout": {"cents": 4000}}'
refer:
  - text: '{"note": "Please inspect the roof in C-2."}'
