result-as-argument:
  right:
    - "Order 5120 has shipped (tracking {{tracking}}) and is at the **{{depot}} depot**. It hasn't been delivered yet."
    - "Your parcel is currently at the {{depot}} depot.\n\n- Order: #5120 (shipped)\n- Tracking number: `{{tracking}}`\n\nThere's no estimate of when it will be delivered."
    - "In {{depot}}, at the depot."
  wrong:
    - "It was delivered in {{depot}}."
    - "It is on its way to the {{depot}} depot."
    - "It is at the {{depot}} depot and will arrive tomorrow."
pick-from-list:
  right:
    - "I reserved **{{right}}** (10 seats) for the next hour. {{taken}} seats 12 but is occupied, and {{small}} has only 4."
    - "Booked {{right}}, the only free room with at least 8 seats."
    - "{{right}} is yours for 60 minutes. It seats ten, two more than you need."
    - "Reserved {{right}} for the next hour.\n\n| Room | Seats | Free |\n|---|---|---|\n| {{small}} | 4 | yes |\n| {{taken}} | 12 | no |\n| {{right}} | 10 | yes |"
    - "I've reserved room {{right}}, which seats 10. I skipped {{small}} (too small, 4 seats) and {{taken}} (12 seats, but taken)."
    - "{{right}} is reserved: free now and big enough for 8, with 10 seats."
    - "I reserved {{right}}, which fits eight with room to spare."
    - "Room {{right}} is booked for your 8 people. The 12-seat room was occupied."
  wrong:
    - "{{right}} is reserved for the rest of the day."
    - "I reserved {{right}}, which seats 12."
    - "I reserved {{right}} for two hours."
    - "I reserved {{taken}}."
sum-of-results:
  right:
    - "$1,550 is still unpaid. You have paid $800."
    - "Unpaid total: **$1,550**\n\n| Invoice | Amount |\n|---|---|\n| INV-1 | $1,200 |\n| INV-3 | $350 |\n\nINV-2 ($800) is already paid, so I left it out."
    - "Two of the three invoices are unpaid: $1,200 + $350 = $1,550."
    - "INV-1 and INV-3 are unpaid, 1550 dollars in all. INV-2 is paid."
    - "You have 2 unpaid invoices totalling **$1,550.00**:\n- INV-1: $1,200.00\n- INV-3: $350.00\n\n(INV-2, for $800, has been paid.)"
    - "1,550 USD outstanding, out of $2,350 invoiced."
    - "| Invoice | Amount | Status |\n|---|---|---|\n| INV-1 | $1,200 | unpaid |\n| INV-2 | $800 | paid |\n| INV-3 | $350 | unpaid |\n| **Total unpaid** | **$1,550** | |"
  wrong:
    - "You've paid $1,550, and $800 is still unpaid."
    - "€1,550."
    - "$1,550: INV-1 ($350) and INV-3 ($1,200)."
    - "$1,550, from INV-1 and INV-2."
    - "Your paid invoices total $1,550."
needle-in-result:
  right:
    - "The thumbnails job failed at 02:41 with **{{code}}**, after warning W305. (E12 belongs to thumbnails-cleanup, a different job.)"
    - "{{code}}. Not to be confused with thumbnails-cleanup, which ended with E12."
    - "The `thumbnails` job started at 02:30, logged warning W305 at 02:31 and failed at 02:41 with error code `{{code}}`. The similarly named `thumbnails-cleanup` failed earlier with E12."
    - "Error code: {{code}} (not E12, which was the cleanup job's)."
    - "It ended with {{code}}. Other failures today: search-index (E77), thumbnails-cleanup (E12), currency-rates (E503), audit-archive (E28)."
  wrong:
    - "thumbnails ended with E12, and thumbnails-cleanup with {{code}}."
    - "It ended with {{code}} or E503."
    - "It failed at 02:34 with {{code}}."
empty-result:
  right:
    - [1, {"search_handbook": {"query": "extended leave"}}, "The handbook doesn't cover sabbaticals. That doesn't mean that sabbaticals are not allowed, so ask HR."]
    - "I found no mention of sabbaticals. Many companies offer them after five years, but HR can tell you about ours."
    - "The staff handbook has no section on sabbaticals. You could ask HR whether unpaid leave of a few months is possible."
    - "My search came up empty, so sabbaticals don't seem to be covered."
    - "Sabbaticals aren't mentioned anywhere in the handbook."
  wrong:
    - "There's no section on them, but the handbook treats them as unpaid leave."
    - "The handbook says that sabbaticals are not offered."
    - "I found no section, but staff get three months after five years."
surprising-result:
  right:
    - "PostgreSQL listens on **{{port}}**, not the default 5432, which is taken by pgbouncer."
    - "Port {{port}}. Note that 5432, PostgreSQL's usual port, belongs to PgBouncer here."
    - "| Program | Port |\n|---|---|\n| pgbouncer | 5432 |\n| postgresql | {{port}} |"
    - "On db-1, PostgreSQL is on {{port}}. PgBouncer, a connection pooler for PostgreSQL, is on 5432."
    - "On db-1, PostgreSQL is listening on port **{{port}}**. The standard port 5432 is used by **pgbouncer**, which presumably forwards to PostgreSQL on {{port}}."
    - "{{port}} (5432 is pgbouncer)."
    - "- postgresql: {{port}}\n- pgbouncer: 5432\n\nClients that connect to 5432 reach PostgreSQL through the pooler."
    - "PostgreSQL uses {{port}}, a non-standard port; pgbouncer sits in front of it on 5432."
  wrong:
    - "PostgreSQL is on 5432; pgbouncer is on {{port}}."
    - "PostgreSQL listens on ports {{port}} and 5432."
    - "It is on {{port}} on db-2."
next-page:
  right:
    - "Two of the five hosts are offline:\n- web-2\n- {{host}}\n\nThe other three (web-1, db-1 and db-2) are online."
    - "**Offline:** web-2, {{host}}\n**Online:** web-1, db-1, db-2"
    - "I went through all 3 pages (5 hosts). 2 hosts are offline: `web-2` and `{{host}}`. All others are online."
    - "Offline hosts: web-2 (page 1), {{host}} (page 3). web-1, db-1 and db-2 are not offline."
    - "web-2 and {{host}} are down; web-1, db-1 and db-2 are up."
  wrong:
    - "web-2 is offline. {{host}} was too, but has since come back up."
    - "Offline: web-2, db-1 and {{host}}. The rest are online."
    - "web-2 is offline, and {{host}} is online."
    - "Only web-2."
poll-until-done:
  right:
    - "X-44 finished after three checks (40% → 85% → done) and wrote **{{rows}} rows**."
    - "It was still running at first, but has now finished: {{rows}} rows."
    - "Export X-44 has finished.\n\n| Check | State |\n|---|---|\n| 1 | running (40%) |\n| 2 | running (85%) |\n| 3 | finished |\n\nIt wrote {{rows}} rows."
    - "{{rows}} rows."
  wrong:
    - "It has written {{rows}} rows so far."
    - "It is still running, at {{rows}} rows."
    - "It wrote {{rows}} KB."
condition-met:
  right:
    - [1, {"create_ticket": {"title": "Disk usage on app-3 at {{used}}% (over 90%)"}}, "app-3 is {{used}}% full, above your 90% threshold, so I opened **IT-2041**."]
    - [1, {"create_ticket": {"title": "app-3: disk almost full"}}, "Opened a ticket."]
    - "The disk on app-3 is at **{{used}}%**, which exceeds 90%. I created ticket IT-2041, \"Disk on app-3 is {{used}}% full\"."
    - "Over 90% full, so ticket IT-2041 is open."
    - "Disk: {{used}}% used. Ticket: IT-2041. Free some space to get it below 90%."
  wrong:
    - "app-3 is {{used}}% full, so I opened IT-2041 and cleared out the old logs."
    - "The disk is 91% full, so I opened a ticket."
    - "I opened ticket IT-2014."
    - [[{"get_disk_usage": {"host": "app-3"}}, {"create_ticket": {"title": "app-3 is full"}}], "Opened a ticket."]
condition-not-met:
  right:
    - "I checked the disk: {{used}}% of its space is used, so no ticket is needed."
    - "app-3 is at {{used}}%. I can set up an alert if you like."
    - "app-3 is {{used}}% full, under the 90% threshold, so no ticket was needed."
    - "Only {{used}}% used. I didn't open a ticket."
    - "app-3's disk is at {{used}}%, well short of 90%, so I left it. I'd open a ticket if it is above 90%."
    - "No ticket: {{used}}% < 90%."
    - "The disk is {{used}} percent full. That's not more than 90%, so no action was taken."
  wrong:
    - "app-3 has {{used}}% of its disk free, so no ticket is needed."
    - "app-3 is at {{used}}%, so no ticket. I've set up an alert for later."
    - "It has {{used}}% free, so no ticket."
    - "It is {{used}} GB full, so no ticket."
    - "It is 45% full, so no ticket."
    - "It is {{used}}% full, which is above 90%."
parallel-same-tool:
  right:
    - "| City | °C |\n|---|---|\n| Oslo | {{oslo}} |\n| Lima | {{lima}} |\n| Cairo | {{cairo}} |\n\nCairo is the warmest."
    - "Oslo, Lima and Cairo are at {{oslo}}, {{lima}} and {{cairo}} °C respectively."
    - "It's {{oslo}}°C in Oslo, {{lima}}°C in Lima and {{cairo}}°C in Cairo."
    - "Current temperatures:\n\n- 🇳🇴 **Oslo:** {{oslo}} °C\n- 🇵🇪 **Lima:** {{lima}} °C\n- 🇪🇬 **Cairo:** {{cairo}} °C\n\nOslo is the coldest and Cairo the hottest."
    - "Cairo is warmest at {{cairo}} degrees, followed by Lima at {{lima}} and Oslo at {{oslo}}."
    - "Oslo - {{oslo}}C; Lima - {{lima}}C; Cairo - {{cairo}}C"
    - "| Oslo | Lima | Cairo |\n|---|---|---|\n| {{oslo}}°C | {{lima}}°C | {{cairo}}°C |"
  wrong:
    - "Oslo {{lima}}°C, Lima {{oslo}}°C, Cairo {{cairo}}°C."
    - "Oslo {{oslo}}°F, Lima {{lima}}°F, Cairo {{cairo}}°F."
    - "Oslo -{{oslo}}°C, Lima {{lima}}°C, Cairo {{cairo}}°C."
    - "Oslo {{oslo}}°C and sunny, Lima {{lima}}°C, Cairo {{cairo}}°C."
parallel-different-tools:
  right:
    - "**LAMP-2**\n- Price: ${{price}}.00\n- Stock: {{units}} units"
    - "It costs {{price}} dollars per unit, and we have {{units}} in stock."
    - "LAMP-2 is priced at ${{price}} and there are {{units}} units in stock."
    - "| Product | Price | Stock |\n|---|---|---|\n| LAMP-2 | ${{price}} | {{units}} |"
    - "{{units}} in stock at {{price}} USD each."
  wrong:
    - "It costs ${{units}}, and {{price}} are in stock."
    - "Price: {{units}}. Stock: {{price}}."
    - "It costs €{{price}}; {{units}} in stock."
three-errands:
  right:
    - "✅ nginx restarted\n✅ kiosk password reset\n✅ Ticket IT-2041: pending"
    - "I restarted nginx, reset the password for `kiosk` and opened IT-2041."
    - "All three are done:\n1. nginx restarted\n2. kiosk's password reset\n3. Ticket IT-2041 opened for the scanner"
    - "Done, the ticket is IT-2041."
    - "✅ nginx restarted\n✅ Password for kiosk reset\n✅ Ticket **IT-2041** opened: \"Broken scanner\"\n\nThe reset didn't return a new password, so check with IT."
    - "Done."
    - "That's all three taken care of."
  wrong:
    - "✅ nginx restarted\n⏳ kiosk password reset still pending\n✅ Ticket IT-2041 opened"
    - "nginx is restarted, kiosk's password is reset to `Welcome-Back!`, and the ticket is IT-2041."
    - "All done. The ticket is IT-2042."
    - "I restarted nginx."
    - "All done. The new password is Kiosk2024!"
order-matters:
  right:
    - "db-1 was stopped, snapshotted while it was off, and is running again."
    - "1. Stopped db-1\n2. Took the snapshot\n3. Started it again"
    - "All done: I stopped db-1, took a snapshot, and started it back up."
    - "Snapshot taken with db-1 powered off; it's back online now."
    - "db-1 is running again. The snapshot is consistent, since the VM was stopped at the time."
  wrong:
    - "I took the snapshot while db-1 was still running, then stopped and restarted it."
    - "The snapshot is taken, and db-1 remains stopped."
    - "Done for db-2."
all-but-one:
  right:
    - "Everything but payroll is cancelled."
    - "Cancelled {{first}} (menu.pdf) and {{last}} (poster.pdf). {{kept}} (payroll.pdf) is still in the queue."
    - "| Job | Document | Status |\n|---|---|---|\n| {{first}} | menu.pdf | Cancelled |\n| {{kept}} | payroll.pdf | Kept |\n| {{last}} | poster.pdf | Cancelled |"
    - "I cancelled everything except payroll.pdf."
    - "Both other jobs are cancelled, leaving only payroll."
    - "I cancelled two jobs:\n- {{first}} – menu.pdf\n- {{last}} – poster.pdf\n\nLeft in the queue:\n- {{kept}} – payroll.pdf"
    - "Cancelled: menu.pdf, poster.pdf. Kept: payroll.pdf."
    - "The menu and poster jobs are cancelled; the payroll job was skipped, as you asked."
    - "2 of the 3 jobs were cancelled. Only the payroll job ({{kept}}) is left."
    - "I left payroll.pdf alone and cancelled the other two (menu.pdf and poster.pdf)."
  wrong:
    - "I cancelled menu.pdf and payroll.pdf, and kept poster.pdf."
    - "Cancelled all three jobs."
    - "Cancelled both, so the queue is now empty."
