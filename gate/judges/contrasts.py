"""Words that rule each other out: a rule for employees says nothing about contractors."""

from gate.text.terms import stem, words

# One line is one choice. Commas part its options, and slashes join the words for one option.
_CHOICES = """
employee/staff/worker, contractor/freelancer/consultant, intern/trainee, volunteer, retiree, visitor/guest
employee/staff, customer/shopper, supplier/vendor
student/pupil, teacher/faculty
undergraduate, postgraduate/graduate
adult, child/kid/minor/pediatric/paediatric/infant
tenant/renter, landlord
buyer, seller
man/male/boy, woman/female/girl/lady
actor, actress
mother/mom, father/dad
husband, wife
son, daughter
brother, sister
full time, part time
permanent, temporary
domestic, international/overseas/abroad/foreign
personal account/personal customer, business account/business customer
debit, credit
checking, savings
withdrawal/withdraw, deposit
import, export
upload, download
incoming/inbound, outgoing/outbound
check in/checkin, check out/checkout
arrival, departure
production/prod, staging, sandbox
standard, express/expedited, overnight
economy, business class, first class
annual leave/vacation/holiday/pto, sick, parental/maternity/paternity, bereavement/compassionate, sabbatical
maternity, paternity, adoption
dental, vision/optical
windows, macos/mac, linux/ubuntu, android, ios/iphone/ipad
maximum/max/highest/largest/biggest/longest/tallest, minimum/min/lowest/smallest/shortest
oldest, youngest
weekday, weekend/saturday/sunday
monday, tuesday, wednesday, thursday, friday, saturday, sunday
spring, summer, autumn/fall, winter
north/northern, south/southern
east/eastern, west/western
gold, silver, bronze, platinum
singles, doubles
indoor, outdoor
dog, cat
enable/activate, disable/deactivate
install, uninstall
ceo/chief executive, cfo/chief financial, cto/chief technology, coo/chief operating
revenue/sales, profit/income/earnings
"""

Option = tuple[tuple[str, ...], ...]
CHOICES: tuple[tuple[Option, ...], ...] = tuple(
    tuple(tuple(tuple(map(stem, words(name))) for name in option.split("/")) for option in line.split(", "))
    for line in _CHOICES.strip().splitlines()
)
_BY_FIRST_WORD: dict[str, list[tuple[int, int, tuple[str, ...]]]] = {}
for _choice, _options in enumerate(CHOICES):
    for _option, _names in enumerate(_options):
        for _name in _names:
            _BY_FIRST_WORD.setdefault(_name[0], []).append((_choice, _option, _name))


def options_named(text: str) -> dict[int, dict[int, str]]:
    """For each choice that the text touches, the options that it names, in its own words."""
    found = words(text)
    stems = [stem(word) for word in found]
    named: dict[int, dict[int, str]] = {}
    for place, first in enumerate(stems):
        for choice, option, name in _BY_FIRST_WORD.get(first, ()):
            if tuple(stems[place : place + len(name)]) == name:
                named.setdefault(choice, {}).setdefault(option, " ".join(found[place : place + len(name)]))
    return named


def rival_options(
    asked: dict[int, dict[int, str]], stated: dict[int, dict[int, str]]
) -> list[tuple[int, str, str]]:
    """Each choice on which two texts differ, with the first text's word and the second's."""
    return [
        (choice, next(iter(options.values())), next(iter(stated[choice].values())))
        for choice, options in asked.items()
        if choice in stated and not options.keys() & stated[choice].keys()
    ]
