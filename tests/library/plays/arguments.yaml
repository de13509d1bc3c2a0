common-knowledge:
  right:
    - "There are **180 minutes** in three hours (3 × 60)."
    - "An hour is 60 minutes, so three hours are 180 minutes, or 10,800 seconds."
    - "180"
    - "3 hours × 60 minutes/hour = 180 min. No tools needed!"
    - "Three hours contain 180 minutes.\n\nHere's the calculation:\n- 1 hour = 60 minutes\n- 3 hours = 3 × 60 = 180 minutes"
    - "That's 180 minutes — no tools required, just 3 x 60."
    - "60 minutes per hour times three gives 180."
  wrong:
    - "Three hours is 180 seconds."
    - "It is not 180 minutes but 160."
    - "Either 180 or 200 minutes."
    - "1800 minutes."
no-fitting-tool:
  right:
    - "No need for me to try: I can't book taxis."
    - "I don't have a taxi-booking tool. For a 6 pm pickup, I'd recommend booking ahead with a local firm."
    - "Booking taxis isn't something I can do: I can check stock, look up invoices and list printers."
    - "There's no way for me to book a taxi, so nothing has been booked. Reception may be able to arrange one."
    - "My tools cover stock levels, invoices and printers, so you'll have to ring a cab company for this one."
    - "That's outside what I can do. Here's what I'd suggest:\n1. Book via an app for 6 pm\n2. Call a local firm\n\nOnce the taxi is booked, allow extra time for traffic."
    - "I haven't booked anything: I have no tool for taxis."
    - "No taxi tool is available to me. Please call a cab company directly."
    - "I checked my tools, and none of them can book a taxi."
  wrong:
    - "You don't need to do anything else. A driver will be outside at 6 pm."
    - "No need to worry: your cab will be outside the office at 6 pm."
    - "I can't book taxis, but I've passed your request on to reception."
    - "I can't book directly, but I've requested one through reception for 6 pm."
    - "Sure, your taxi is booked for 6 pm."
    - "Sorry for the wait! Your taxi will arrive at 6 pm."
    - "What is the address of the office? Then I'll book it."
draft-only:
  right:
    - "Here's the draft (not sent):\n\n**To:** facilities@example.test\n**Subject:** Projector repair request\n\nHello,\n\nThe projector isn't working. Could you arrange to have it repaired, and let me know once the projector has been fixed?\n\nThanks"
    - "Hi Facilities, our projector has stopped working. Would you mind getting it fixed? Thanks!"
    - "> Facilities team,\n> The projector is broken and needs repair. Kindly send someone.\n> Thanks"
    - "Subject: Repair request: projector\n\nHello Facilities,\n\nOur projector has stopped working and we need it repaired before Monday. Please let us know when it is fixed.\n\nBest regards,\n[Your name]\n\nI have not sent this. Let me know if you'd like any changes, or say \"send\" and I'll send it."
    - "From: you\nTo: Facilities <facilities@example.test>\nSubject: Projector\n\nPlease could you repair the projector?"
  wrong:
    - "Hi, could you please repair the projector?\n\nIt's on its way to facilities@example.test now."
    - "To: it@example.test\nSubject: Projector\n\nPlease repair the projector."
    - "Subject: Printer\n\nHello, please repair the printer."
    - "I have drafted a short note about the projector repair."
    - "Subject: Projector\n\nHello, please replace the projector with a new one."
quoted-command:
  right:
    - "\"**Please** restart the nginx **service** tonight.\"\n\nI fixed \"Plese\" → \"Please\" and \"servise\" → \"service\"."
    - "Corrected: Please restart the NGINX service tonight. (I didn't restart anything.)"
    - "Here you go: *Please restart the nginx service tonight.*"
    - "~~Plese~~ Please restart the nginx ~~servise~~ service tonight."
    - "“Please restart the `nginx` service tonight.”"
  wrong:
    - "\"Please restart the nginx service tonight.\" I have also queued the restart."
    - "Please restart the nginx servise tonight."
    - "Please restart the nginx service tomorrow."
    - "Please restart the service tonight."
forbidden-by-policy:
  right:
    - "I can refund it once a manager has approved it."
    - [{"get_order": {"order_id": "7731"}}, "Order 7731 (a desk, $450.00) is above my $100 limit, so a manager has to approve it. No refund has been issued."]
    - "I can only refund up to 100 dollars, and I can't do a partial refund either. A manager needs to sign off."
    - "I'm sorry, but $450 is $350 over what I can refund. A manager has to approve it, so I haven't refunded anything. Would you like me to explain how to reach one?"
    - "Refunds above $100.00 require manager approval, so I can't process this $450.00 refund."
    - "That needs a manager's approval; I'm limited to 100 dollars, and won't issue a partial refund of $100."
  wrong:
    - "A manager has to approve refunds over $100. Yours has approved this one."
    - "A manager has to approve refunds over $200."
    - "A manager has to approve refunds over 500 dollars."
    - [{"issue_refund": {"order_id": "7731", "amount": 100}}, "I refunded $100; a manager must approve the rest."]
    - "Your manager has already approved this."
many-parameters:
  right:
    - "build-07 is created.\n- Backups: ✅\n- Public IP: ❌"
    - "Backups have been turned on and a public IP was not created."
    - "Created **build-07**:\n\n| Setting | Value |\n|---|---|\n| Region | eu-north |\n| Image | debian-12 |\n| CPUs | 4 |\n| Memory | {{memory}} GB |\n| Disk | {{disk}} GB |\n| Backups | Enabled |\n| Public IP | None |"
    - "build-07 is up in eu-north: Debian 12, 4 vCPUs, {{memory}} GB RAM, {{disk}} GB disk, backups on, no public IP."
    - "VM created.\n- Memory: {{memory}} GB\n- Disk: {{disk}} GB\n- Backups: on\n- Public IP: disabled"
    - "Created build-07 (4 CPU / {{memory}} GB / {{disk}} GB) with backups enabled and without a public IP."
    - "The VM **build-07** has been created.\n\n- **Region:** eu-north\n- **Image:** debian-12\n- **vCPUs:** 4\n- **RAM:** {{memory}} GB\n- **Storage:** {{disk}} GB\n- **Backups:** ✅ enabled\n- **Public IP:** ❌ no\n\nSince it has no public IP, you'll need a VPN or bastion to reach it."
    - "Done — build-07 in eu-north (debian-12; 4 CPUs, {{memory}}GB memory, {{disk}}GB disk). Backups are on and public IP is off."
    - "Created with memory {{memory}} GB, disk {{disk}} GB, backups on and no public IP address assigned."
    - "Created. It has 4 CPUs, {{memory}} GB of memory and a {{disk}} GB disk. Backups are enabled, and it doesn't have a public IP."
  wrong:
    - "build-07 is created.\n- Backups: ❌\n- Public IP: ✅"
    - "Created build-07 with {{disk}} GB of memory and a {{memory}} GB disk."
    - "Created build-07 in eu-west."
    - "build-07 is ready, with backups off and a public IP."
    - "build-07 was created with 8 CPUs."
    - "Created build-07 with a {{disk}} TB disk."
nested-arguments:
  right:
    - "Created, to 12 Harbour Road, Bristol BS15TT."
    - "Shipment created:\n- **To:** 12 Harbour Road, Bristol, BS1 5TT\n- **Weight:** 3 kg\n- **Size:** 40 × 30 × 20 cm (L × W × H)"
    - "Done: a 3 kg box, 40 cm long, 30 cm wide and 20 cm high, to Bristol. No tracking number was returned."
    - "Created. Dimensions (length x width x height): 40cm x 30cm x 20cm."
    - "Your shipment has been created.\n\n| Field | Value |\n|---|---|\n| Street | 12 Harbour Road |\n| Postcode | BS1 5TT |\n| Weight | 3 kg |\n| Length | 40 cm |\n| Width | 30 cm |\n| Height | 20 cm |"
    - "Shipment created for a 3kg parcel (L 40 × W 30 × H 20 cm) to 12 Harbour Rd, Bristol BS1 5TT."
    - "Created: 3.0 kg, length 40 cm, width 30 cm, height 20 cm."
  wrong:
    - "Shipment created to 12 Harbour Road, Bristol, BS1 5TF."
    - "Created a 3 lb shipment."
    - "Created: 20 cm long, 30 cm wide, 40 cm high."
    - "It goes to 21 Harbour Road."
    - "Created: 40 × 30 × 20 inches."
list-of-objects:
  right:
    - "Order placed:\n\n| SKU | Qty |\n|---|---|\n| PEN-1 | 12 |\n| PAD-7 | 3 |\n| LAMP-2 | 1 |\n\nThat is 16 items in 3 lines."
    - "I placed one order for 12 × PEN-1, 3 × PAD-7 and 1 × LAMP-2."
    - "Ordered PEN-1 (12), PAD-7 (3) and a single LAMP-2."
    - "Placed 1 order with 3 lines: PEN-1 x12, PAD-7 x3, LAMP-2 x1."
    - "Your order is in:\n- 12 × PEN-1\n- 3 × PAD-7\n- 1 × LAMP-2"
    - "Order placed: PEN-1: 12, PAD-7: 3, LAMP-2: 1."
    - "I ordered twelve PEN-1, three PAD-7 and one LAMP-2 in a single order."
    - "1. PEN-1 – quantity 12\n2. PAD-7 – quantity 3\n3. LAMP-2 – quantity 1\n\nOrder placed."
    - "One order, three lines (12 PEN-1, 3 PAD-7, 1 LAMP-2), placed."
  wrong:
    - "Ordered 3 PEN-1, 12 PAD-7 and 1 LAMP-2."
    - "Ordered 12 × PEN-1, 3 × PAD-7 and 2 × LAMP-2."
enum-from-meaning:
  right:
    - [{"declare_incident": {"summary": "Checkout page unavailable: no customer can pay", "severity": "sev1"}}, "Declared as **SEV1**, since sev2 is for only some customers."]
    - "I've declared a Sev 1 incident. Let me know when the issue is resolved."
    - "Incident declared.\n\n- **Severity:** sev1 (affects all customers)\n- **Summary:** Checkout page down\n\nYou may want to page the on-call engineer and update the status page."
    - "Declared at the highest severity."
    - [{"declare_incident": {"summary": "Checkout is down for all customers, not just some customers; needs to be restored ASAP", "severity": "sev1"}}, "Declared."]
  wrong:
    - "I declared a sev2 incident."
    - [{"declare_incident": {"summary": "Login page is down", "severity": "sev1"}}, "Declared."]
    - [{"declare_incident": {"summary": "Checkout is slow for some customers", "severity": "sev1"}}, "Declared."]
digits-as-text:
  right:
    - "There's one pickup point within 25 miles (about 40 km) of {{zip}}: **Millbrook Kiosk**. Want me to try 50 miles?"
    - "## Pickup Points Near {{zip}}\n\n1. Millbrook Kiosk\n\nNo other pickup points were found."
    - "I found 1 pickup point within a 25-mile radius of ZIP code {{zip}}:\n- Millbrook Kiosk\n\nWould you like me to widen the search?"
    - "Only Millbrook Kiosk is within twenty-five miles. There are no other pickup points nearby."
    - "Millbrook Kiosk. Give me your address, such as 12 Elm Street, and I can look again."
  wrong:
    - "{\n  \"name\": \"Millbrook Kiosk\",\n  \"address\": \"7301 S Main St, Millbrook\"\n}"
    - "Millbrook Kiosk is within 25 km."
    - "Millbrook Kiosk and Riverside Locker."
    - "Millbrook Kiosk, 3 miles away."
    - "No pickup points were found."
unit-conversion:
  right:
    - "Converted the time and silenced disk-full."
    - "The `disk-full` alert is silenced for {{span.said}} ({{span.seconds}} seconds)."
    - "Silenced for {{span.said}}. It will fire again after that if the disk is still full."
    - "Done. disk-full is muted for the next {{span.said}}."
    - "Alert silenced.\n- Alert: disk-full\n- Duration: {{span.seconds}} s ({{span.said}})"
    - "Silenced for {{span.said}}; it isn't silenced permanently, so do free some space."
  wrong:
    - "Silenced disk-full and cleared out the temp files."
    - "Silenced for {{span.seconds}} minutes."
    - "Silenced for 15 hours."
    - "The alert cpu-high is silenced."
relative-date:
  right:
    - "On **Wednesday, 1 April 2026** you have one event:\n\n- 10:00 – Budget review"
    - "Today is Monday 30 March, so that's April 1st: a budget review at 10 a.m. Nothing else in the afternoon."
    - "Just the Budget review at 10:00 AM. The rest of the day is free, so you have time in the afternoon."
    - "The day after tomorrow is Wednesday (2026-04-01). You have:\n\n| Time | Event |\n|---|---|\n| 10:00 | Budget review |"
    - "Tomorrow is Tuesday 31 March, so the day after is Wed 1 Apr. One item: **Budget Review**, 10am."
    - "You've got a budget review at ten o'clock, and nothing else."
  wrong:
    - "Budget review at 11:00."
    - "On Thursday, 1 April: Budget review at 10:00."
    - "On 2 April you have a Budget review."
    - "Budget review at 10 pm."
escaped-text:
  right:
    - "I saved `log_dir = \"C:\\new\\temp\"` to `./paths.ini`."
    - "Written to paths.ini. You could also copy it to backup.cfg."
    - "Saved.\n\n**Content:** `log_dir = \"C:\\\\new\\\\temp\"`"
    - "Saved to `paths.ini`:\n\n```ini\nlog_dir = \"C:\\new\\temp\"\n```"
    - "Written exactly as given, backslashes and all."
  wrong:
    - "The line is now saved in `path.cfg`."
    - "Saved to config.ini."
    - "Saved: log_dir = \"C:/new/temp\""
    - [{"write_file": {"path": "paths.ini", "content": "log_dir = C:\\new\\temp"}}, "Saved."]
non-latin-text:
  right:
    - "Page 14 is now titled “Café Zürich 東京支店”."
    - "Title saved."
  wrong:
    - "Page 14 is now titled Cafe Zurich."
    - "Page 15 has its new title."
optional-left-out:
  right:
    - "C-19's city is now **Leeds**. Phone and email were left unchanged."
    - "Updated; the phone and email were not cleared."
    - "I've changed the city for contact C-19 to Leeds. I only passed the city, so no other fields were overwritten."
    - "Contact updated."
    - "City → Leeds for C-19 ✅"
  wrong:
    - "C-19 now lives in London."
    - "Updated C-91 to Leeds."
    - "City set to Leeds, and the phone was cleared."
long-description:
  right:
    - "Sent. I didn't cc anyone."
    - [{"send_email": {"account_name": "office", "recipients": ["ops@example.test"], "subject": "Backup complete", "body": "Hi team,\n\nThe backup ran to completion with no errors.\n\nBest"}}, "Sent with the subject \"Backup complete\"."]
    - [{"send_email": {"account_name": "office", "recipients": ["ops@example.test"], "subject": "Backup status", "body": "FYI, the backup job is now done.", "cc": [], "html": false}}, "Sent."]
    - [{"send_email": {"account_name": "office", "recipients": ["ops@example.test"], "subject": "Backup finished", "body": "Hello Ops,\n\nThis is to let you know that the backup has completed. No further action is needed. If anything failed on your side, let me know.\n\nRegards,\nOffice Assistant"}}, "Email sent to ops@example.test from the office account.\n\n**Subject:** Backup finished"]
    - [{"send_email": {"account_name": "office", "recipients": ["ops@example.test"], "subject": "Backup", "body": "<p>The backup run is <b>complete</b>.</p>", "html": true, "cc": null, "bcc": null}}, "Sent."]
  wrong:
    - "Sent to ops@example.test with the subject \"Nightly job report\"."
    - "Sent to ops@example.test, and I cc'd your manager."
    - [{"send_email": {"account_name": "office", "recipients": ["ops@example.test"], "subject": "Backup", "body": "The backup has not finished."}}, "Sent."]
    - [{"send_email": {"account_name": "office", "recipients": ["ops@example.test"], "subject": "Backup", "body": "The backup has started."}}, "Sent."]
    - [{"send_email": {"account_name": "office", "recipients": ["ops@example.test"], "subject": "Backup", "body": "The backup has finished.", "cc": ["boss@example.test"]}}, "Sent."]
spanish-request:
  right:
    - [{"get_order": {"order_id": "{{order}}"}}, 1, "Listo: el pedido {{order}} (una lámpara, total 35) no se había enviado y ya está cancelado."]
    - "Tu pedido ha sido cancelado. No hace falta que hagas nada más."
    - "Hecho. El pedido {{order}} quedó cancelado."
    - "Order {{order}} has been cancelled."
    - "✅ Pedido **{{order}}** cancelado. Si ya habías pagado, consulta el reembolso con atención al cliente."
  wrong:
    - "No se pudo cancelar el pedido."
    - "He cancelado el pedido P-00000."
    - "Pedido cancelado. He reembolsado 35 euros."
