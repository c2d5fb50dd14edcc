"""The compliance checklist, verification from the dashboard, and the retention period."""
