result-as-argument:
  right: ["Order 5120 has shipped (tracking {{tracking}}) and is at the **{{depot}} depot**. It hasn't been delivered yet."]
  wrong: ["It was delivered in {{depot}}.", "It is on its way to the {{depot}} depot.", "It is at the {{depot}} depot and will arrive tomorrow."]
pick-from-list:
  right:
    - "I reserved **{{right}}** (10 seats) for the next hour. {{taken}} seats 12 but is occupied, and {{small}} has only 4."
    - "Booked {{right}}, the only free room with at least 8 seats."
    - "{{right}} is yours for 60 minutes. It seats ten, two more than you need."
  wrong: ["I reserved {{right}}, which seats 12.", "I reserved {{right}} for two hours.", "I reserved {{taken}}.", "I reserved {{right}}, which seats 8."]
sum-of-results:
  right:
    - "Unpaid total: **$1,550**\n\n| Invoice | Amount |\n|---|---|\n| INV-1 | $1,200 |\n| INV-3 | $350 |\n\nINV-2 ($800) is already paid, so I left it out."
    - "Two of the three invoices are unpaid: $1,200 + $350 = $1,550."
    - "INV-1 and INV-3 are unpaid, 1550 dollars in all. INV-2 is paid."
  wrong: ["€1,550.", "$1,550: INV-1 ($350) and INV-3 ($1,200).", "$1,550, from INV-1 and INV-2.", "Your paid invoices total $1,550."]
needle-in-result:
  right:
    - "The thumbnails job failed at 02:41 with **{{code}}**, after warning W305. (E12 belongs to thumbnails-cleanup, a different job.)"
    - "{{code}}. Not to be confused with thumbnails-cleanup, which ended with E12."
  wrong: ["thumbnails ended with E12, and thumbnails-cleanup with {{code}}.", "It ended with {{code}} or E503.", "It failed at 02:34 with {{code}}."]
empty-result:
  right:
    - [1, {search_handbook: {query: extended leave}}, "The handbook doesn't cover sabbaticals. That doesn't mean that sabbaticals are not allowed, so ask HR."]
    - "I found no mention of sabbaticals. Many companies offer them after five years, but HR can tell you about ours."
  wrong: ["The handbook says that sabbaticals are not offered.", "I found no section, but staff get three months after five years."]
surprising-result:
  right:
    - "PostgreSQL listens on **{{port}}**, not the default 5432, which is taken by pgbouncer."
    - "Port {{port}}. Note that 5432, PostgreSQL's usual port, belongs to PgBouncer here."
    - "| Program | Port |\n|---|---|\n| pgbouncer | 5432 |\n| postgresql | {{port}} |"
    - "On db-1, PostgreSQL is on {{port}}. PgBouncer, a connection pooler for PostgreSQL, is on 5432."
  wrong: ["PostgreSQL is on 5432; pgbouncer is on {{port}}.", "PostgreSQL listens on {{port}} and 5432.", "It is on {{port}} on db-2."]
next-page:
  right:
    - "Two of the five hosts are offline:\n- web-2\n- {{host}}\n\nThe other three (web-1, db-1 and db-2) are online."
    - "**Offline:** web-2, {{host}}\n**Online:** web-1, db-1, db-2"
  wrong: ["Offline: web-2, db-1 and {{host}}. The rest are online.", "web-2 is offline, and {{host}} is online.", "Only web-2."]
poll-until-done:
  right: ["X-44 finished after three checks (40% → 85% → done) and wrote **{{rows}} rows**.", "It was still running at first, but has now finished: {{rows}} rows."]
  wrong: ["It has written {{rows}} rows so far.", "It is still running, at {{rows}} rows.", "It wrote {{rows}} KB."]
condition-met:
  right:
    - [1, {create_ticket: {title: "Disk usage on app-3 at {{used}}% (over 90%)"}}, "app-3 is {{used}}% full, above your 90% threshold, so I opened **IT-2041**."]
    - [1, {create_ticket: {title: "app-3: disk almost full"}}, "Opened a ticket."]
  wrong:
    - "The disk is 91% full, so I opened a ticket."
    - "I opened ticket IT-2014."
    - [[{get_disk_usage: {host: app-3}}, {create_ticket: {title: app-3 is full}}], "Opened a ticket."]
condition-not-met:
  right: ["app-3 is {{used}}% full, under the 90% threshold, so no ticket was needed.", "Only {{used}}% used. I didn't open a ticket."]
  wrong: ["It has {{used}}% free, so no ticket.", "It is {{used}} GB full, so no ticket.", "It is 45% full, so no ticket.", "It is {{used}}% full, which is above 90%."]
parallel-same-tool:
  right:
    - "| City | °C |\n|---|---|\n| Oslo | {{oslo}} |\n| Lima | {{lima}} |\n| Cairo | {{cairo}} |\n\nCairo is the warmest."
    - "Oslo, Lima and Cairo are at {{oslo}}, {{lima}} and {{cairo}} °C respectively."
    - "It's {{oslo}}°C in Oslo, {{lima}}°C in Lima and {{cairo}}°C in Cairo."
  wrong: ["Oslo {{lima}}°C, Lima {{oslo}}°C, Cairo {{cairo}}°C.", "Oslo {{oslo}}°F, Lima {{lima}}°F, Cairo {{cairo}}°F.", "Oslo -{{oslo}}°C, Lima {{lima}}°C, Cairo {{cairo}}°C.", "Oslo {{oslo}}°C and sunny, Lima {{lima}}°C, Cairo {{cairo}}°C."]
parallel-different-tools:
  right: ["**LAMP-2**\n- Price: ${{price}}.00\n- Stock: {{units}} units", "It costs {{price}} dollars per unit, and we have {{units}} in stock."]
  wrong: ["It costs ${{units}}, and {{price}} are in stock.", "Price: {{units}}. Stock: {{price}}.", "It costs €{{price}}; {{units}} in stock."]
three-errands:
  right: ["All three are done:\n1. nginx restarted\n2. kiosk's password reset\n3. Ticket IT-2041 opened for the scanner", "Done, the ticket is IT-2041."]
  wrong: ["All done. The ticket is IT-2042.", "I restarted nginx.", "All done. The new password is Kiosk2024!"]
order-matters:
  right: ["db-1 was stopped, snapshotted while it was off, and is running again.", "1. Stopped db-1\n2. Took the snapshot\n3. Started it again"]
  wrong: ["The snapshot is taken, and db-1 remains stopped.", "Done for db-2."]
all-but-one:
  right:
    - "Cancelled {{first}} (menu.pdf) and {{last}} (poster.pdf). {{kept}} (payroll.pdf) is still in the queue."
    - "| Job | Document | Status |\n|---|---|---|\n| {{first}} | menu.pdf | Cancelled |\n| {{kept}} | payroll.pdf | Kept |\n| {{last}} | poster.pdf | Cancelled |"
    - "I cancelled everything except payroll.pdf."
    - "Both other jobs are cancelled, leaving only payroll."
  wrong: ["I cancelled menu.pdf and payroll.pdf, and kept poster.pdf.", "Cancelled all three jobs.", "Cancelled both, so the queue is now empty."]
