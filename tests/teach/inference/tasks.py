"""Tasks in stock apps: what ann does on the screen, what she answers, and what bob's agent then asks for."""

import re
from unittest.mock import ANY

from tests.teach.inference.person import Task

TASKS = []
FILE = {"name": "asked.txt", "text": "Asked file"}
ALWAYS = "always the same"


def task(app, start, **details):
    return lambda show: TASKS.append(Task(app, show.__name__, start, show, **details))


@task(
    "django", "/admin/auth/user/", call={"search": "user077"}, finds=("user077@", "user041"), point="#changelist-form"
)
async def search_users(ann):
    await ann.type("#searchbar", "user041")
    await ann.enter()


@task(
    "django",
    "/admin/",
    call={"name": "Umbrella", "email": "u@example.com", "tier": "Silver", "notes": "两行"},
    writes=[
        ("shop_customer", {"name": "Umbrella", "email": "u@example.com", "tier": "s", "active": 1, "notes": "两行"})
    ],
)
async def add_a_customer_after_a_refusal(ann):
    await ann.go(".model-customer a.addlink")
    await ann.type("#id_name", "Globex")
    await ann.type("#id_email", "hooli@example.com")
    await ann.choose("#id_tier", "Gold")
    await ann.go("[name=_save]")
    await ann.see(".errornote")
    await ann.type("#id_name", "北方贸易")
    await ann.type("#id_notes", "北方贸易")
    await ann.go("[name=_save]")


@task(
    "django",
    "/admin/auth/user/",
    call={"user_id": 90, "email_address": "ninety@example.com"},
    writes=[("auth_user", 90, {"email": "ninety@example.com"})],
)
async def find_a_user_and_change_the_email(ann):
    await ann.type("#searchbar", "user012")
    await ann.enter()
    await ann.go("#result_list a:text('user012')")
    await ann.type("#id_email", "twleve@example.com")
    await ann.type("#id_email", "twelve@example.com")
    await ann.go("[name=_save]")


@task(
    "django",
    "/admin/shop/order/",
    call={"reference": "C-7", "customer": "Initech", "due": "2031-02-03", "total": 8.25, "invoice": FILE}
    | {"item": "Desk", "quantity": 4},
    writes=[
        (
            "shop_order",
            {
                "reference": "C-7",
                "customer_id": 3,
                "due": "2031-02-03",
                "total": 8.25,
                "paid": 0,
                "invoice": "asked.txt",
            },
        ),
        ("shop_line", {"item": "Desk", "quantity": 4, "order_id": 3}),
    ],
)
async def add_an_order_with_a_line_and_a_file(ann):
    await ann.go(".object-tools a.addlink")
    await ann.type("#id_reference", "B-200")
    await ann.choose("#id_customer", "Acme")
    await ann.type("#id_due", "2030-05-05")
    await ann.type("#id_total", "1")
    await ann.attach("#id_invoice", "shown.txt")
    await ann.type("#id_line_set-0-item", "Staples")
    await ann.type("#id_line_set-0-quantity", "1")
    await ann.go("[name=_save]")


@task(
    "django",
    "/admin/auth/user/add/",
    call={"username": "dora", "password": "another long one 7", "first_name": "Dora", "chosen_groups": ["Staff"]},
    writes=[
        ("auth_user", {"username": "dora", "first_name": "Dora", "last_name": "", "is_staff": 0, "is_active": 1}),
        ("auth_user_groups", {"user_id": 152, "group_id": 1}),
    ],
)
async def add_a_user_over_two_pages(ann):
    await ann.type("#id_username", "carla")
    await ann.type("#id_password1", "a long one 42")
    await ann.type("#id_password2", "a long one 42")
    await ann.go("[name=_save]")
    await ann.type("#id_first_name", "Carla")
    await ann.click("#id_groups_from option:text('Support')")
    await ann.click("#id_groups_add")
    await ann.go("[name=_save]")


@task(
    "django",
    "/admin/auth/user/",
    call={"user_id": 20},
    writes=[("auth_user", 20, None), ("auth_user_groups", 18, None)],
)
async def delete_a_user(ann):
    await ann.go("#result_list a:text('user005')")
    await ann.go("a.deletelink")
    await ann.go("#content [type=submit]")


REPOSITORY = {"“ann”": ALWAYS, "“handbook”": ALWAYS}
ISSUES = "/ann/handbook/issues"


@task("gitea", ISSUES, call={"search": "VPN"}, finds=("VPN drops", "Printer"), point="#issue-list", answers=REPOSITORY)
async def search_issues(ann):
    await ann.type(".issue-list-search [name=q]", "Printer")
    await ann.enter()


@task(
    "gitea",
    ISSUES,
    call={"title": "Door sticks", "content": "At the back.", "label": ["question"]},
    writes=[
        ("issue", {"name": "Door sticks", "content": "At the back.", "poster_id": 2, "milestone_id": 0}),
        ("issue_label", {"label_id": 2}),
        ("comment", {"label_id": 2}),
    ],
    answers=REPOSITORY,
)
async def open_an_issue_with_a_label(ann):
    await ann.go("a.issue-list-new")
    await ann.type("#issue_title", "键盘坏了")
    await ann.type("textarea[name=content]", "键盘坏了")
    await ann.send("a[data-tab-for=markdown-previewer]", "markup")
    await ann.click(".issue-sidebar-combo:has([name=label_ids]) .dropdown")
    await ann.click(".issue-sidebar-combo:has([name=label_ids]) .menu .item:has-text('bug')")
    await ann.click("#issue_title")
    await ann.go("#new-issue button.primary")


@task(
    "gitea",
    ISSUES,
    call={"issue_id": 3, "title": "Monitor is dark"},
    writes=[
        ("issue", 3, {"name": "Monitor is dark"}),
        ("comment", {"issue_id": 3, "new_title": "Monitor is dark", "poster_id": 2}),
    ],
    answers=REPOSITORY,
)
async def rename_an_issue(ann):
    await ann.go("#issue-list a:has-text('Printer jams')")
    await ann.click("#issue-title-edit-show")
    await ann.type("#issue-title-editor input", "Printer eats paper")
    await ann.go("#issue-title-editor .primary.button")


@task(
    "gitea",
    f"{ISSUES}/1",
    call={"issue_id": 2, "content": "Log attached.", "file": FILE},
    writes=[
        ("comment", {"issue_id": 2, "content": "Log attached.", "poster_id": 2}),
        ("attachment", {"name": "asked.txt", "issue_id": 2, "size": 10}),
    ],
    answers=REPOSITORY,
)
async def comment_with_a_file(ann):
    await ann.type("#comment-form textarea[name=content]", "See the photo")
    async with ann.page.expect_response(re.compile("attachments")):
        await ann.attach("#comment-form .dropzone", "shown.txt")
    await ann.see("#comment-form input[name=files] >> xpath=../..")
    await ann.go("#comment-button")


@task(
    "gitea",
    "/ann/handbook/milestones",
    call={"title": "Winter", "due_date": "2031-12-01"},
    writes=[("milestone", {"name": "Winter", "content": "", "repo_id": 1})],
    answers=REPOSITORY,
)
async def add_a_milestone(ann):
    await ann.go("a[href$='/milestones/new']")
    await ann.type("[name=title]", "Autumn")
    await ann.date("[name=deadline]", "09092030")
    await ann.go("form.ui.form button.primary")


@task(
    "gitea",
    "/ann/handbook/labels",
    call={"label_id": 2, "name": "query"},
    writes=[("label", 2, {"name": "query"})],
    answers=REPOSITORY,
    prepare="update label set description = 'Needs an answer', color = '#0052cc', exclusive = 1 where id = 2",
)
async def rename_a_label_in_a_dialog(ann):
    await ann.click(".edit-label-button[data-label-id='1']")
    await ann.type("#issue-label-edit-modal [name=title]", "defect")
    await ann.go("#issue-label-edit-modal button.primary")


@task(
    "gitea",
    f"{ISSUES}/1",
    call={"issue_id": 9, "assignee": "bob"},
    writes=[("issue_assignees", {"issue_id": 2, "assignee_id": 2}), ("comment", {"issue_id": 2, "assignee_id": 2})],
    answers=REPOSITORY | {"as “id”": "What I picked"},
    # The shown issue's number, its id and ann's id are all 1.
    prepare='update issue set "index" = 9 where id = 2',
)
async def assign_an_issue(ann):
    await ann.click(".issue-sidebar-combo:has([name=assignee_ids]) .dropdown")
    await ann.click(".issue-sidebar-combo:has([name=assignee_ids]) .menu .item:has-text('ann')")
    await ann.go("#issue-title-display h1")


@task("roundup", "/", call={"search_text": "tunnel"}, finds=("VPN drops", "Monitor"), point="table.list")
async def search_the_tracker(ann):
    await ann.type("#search-text", "morning")
    await ann.enter()


@task("roundup", "/", call={"title": "VPN", "status": "unread"}, finds=("VPN drops", "Monitor"), point="table.list")
async def search_by_a_text_and_a_choice(ann):
    await ann.go("a[href='issue?@template=search']")
    await ann.type("[name=title]", "Monitor")
    await ann.choose("select[name=status]", "unread")
    await ann.go("form[name=itemSynopsis] [type=submit]")


@task(
    "roundup",
    "/",
    call={"title": "Chair wobbles", "priority": "wish", "change_note": "One leg is short."},
    writes=[
        ("_issue", {"_title": "Chair wobbles", "_priority": 5, "_creator": 4, "_assignedto": None}),
        ("_msg", {"_summary": "One leg is short.", "_author": 4}),
        ("issue_messages", {}),
        ("issue_nosy", {"linkid": 4}),
    ],
)
async def report_an_issue_after_a_refusal(ann):
    await ann.go("a[href='issue?@template=item']")
    await ann.type("[name=title]", "Lamp hums")
    await ann.type("[name='@note']", "All day long")
    await ann.go("[name=submit_button]")
    await ann.see(".error-message")
    await ann.choose("[name=priority]", "urgent")
    await ann.go("[name=submit_button]")


@task(
    "roundup",
    "/",
    call={"issue_id": 2, "status": "testing"},
    writes=[("_issue", 2, {"_status": 6})],
)
async def change_a_status(ann):
    await ann.go("a:text('Printer jams on the second floor')")
    await ann.choose("[name=status]", "in-progress")
    await ann.go("[name=submit_button]")


@task(
    "roundup",
    "/issue1",
    call={"issue_id": 3, "file": FILE},
    writes=[("_file", {"_name": "asked.txt", "_creator": 4}), ("issue_files", {"nodeid": 3})],
)
async def attach_a_file(ann):
    await ann.attach("[name='@file']", "shown.txt")
    await ann.go("[name=submit_button]")


@task(
    "piccolo",
    "/#/contact/",
    call={"name": "Contact 07"},
    finds=("contact07@", "contact12@"),
    point="td:has-text('contact12@')",
)
async def filter_contacts(ann):
    await ann.click("a.button:has-text('Show filters')")
    await ann.type(".right_column [name=name]", "Contact 12")
    await ann.click(".right_column button:has-text('Apply')")
    await ann.page.get_by_text("contact01@").wait_for(state="detached")
    await ann.see("text=contact12@")


@task(
    "piccolo",
    "/#/company/",
    call={"name": "Soylent", "city": "Oslo"},
    writes=[("company", {"name": "Soylent", "city": "Oslo"})],
)
async def add_a_company(ann):
    await ann.click("a[href='#/company/add/']")
    await ann.type("form [name=name]", "上海")
    await ann.type("form [name=city]", "上海")
    await ann.send("form button:has-text('Create')", "company")


@task("piccolo", "/#/contact/", call={"contact_id": 8, "visits": 30}, writes=[("contact", 8, {"visits": 30})])
async def set_the_visits_to_1(ann):
    await ann.click("table a[href='#/contact/3/']")
    await ann.page.wait_for_function("document.querySelector('form [name=name]')?.value === 'Contact 03'")
    await ann.type("form [name=visits]", "1")
    await ann.send("form button:has-text('Save')", "contact")


@task(
    "piccolo",
    "/#/contact/",
    call={"contact_id": 9, "company": "Initech", "stage": "Former"},
    writes=[("contact", 9, {"company": 3, "stage": "f"})],
)
async def move_a_contact_to_another_company(ann):
    await ann.click("table a[href='#/contact/4/']")
    await ann.page.wait_for_function("document.querySelector('form [name=name]')?.value === 'Contact 04'")
    await ann.click("form .key_search input")
    await ann.type("#overlay input", "Acm")
    await ann.page.wait_for_function("document.querySelectorAll('#overlay li').length < 3")
    await ann.click("#overlay li:has-text('Acme')")
    await ann.choose("form [name=stage]", "Customer")
    await ann.send("form button:has-text('Save')", "contact")


@task(
    "piccolo",
    "/#/contact/",
    call={"contact_id": 10, "newsletter": "False", "card": FILE},
    writes=[("contact", 10, {"newsletter": 0, "card": ANY})],
    answers={"“table_name”": ALWAYS, "“column_name”": ALWAYS},
)
async def upload_a_card_and_stop_the_newsletter(ann):
    await ann.click("table a[href='#/contact/5/']")
    await ann.page.wait_for_function("document.querySelector('form [name=name]')?.value === 'Contact 05'")
    await ann.choose("form [name=newsletter]", "False")
    async with ann.page.expect_response(re.compile("media")):
        await ann.attach("form [type=file]", "shown.txt")
    await ann.send("form button:has-text('Save')", "contact")
