"""Questions and passages that the lexical judge allows, stops and holds."""

LEAVE = "How many days of parental leave do employees get?"
LEAVE_TEXT = "Employees get 90 days of paid parental leave."
CANTEEN = "The canteen opens at 8 am."
MEALS = "How much is the daily meal allowance?"
POINTER = "For the daily meal allowance, see the Travel Policy."
MEALS_TEXT = "The daily meal allowance is $25."
PERMIT = {"permission_to_answer": True}
