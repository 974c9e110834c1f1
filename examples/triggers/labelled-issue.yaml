# Starts ../ticket-to-merge.yaml when an issue is given the label synod:
#   synod secrets set forge-hook
#   synod triggers apply examples/triggers/labelled-issue.yaml
# Add the trigger's URL to the forge as a webhook for issues, with the same secret.
# Anyone may write an issue, but only your own people can label one. Read it before you do.

key: github-issue
harness_id: ticket-to-merge
webhook:
  verify: github
  secret: forge-hook
  filter: event.headers["x-github-event"] == "issues" && event.body.action == "labeled" && event.body.label.name == "synod"
project: "{{ event.body.repository.full_name }}"
title: "{{ event.body.issue.title }}"
input: |
  {
    "title": event.body.issue.title,
    "ticket": (event.body.issue.body == null ? "" : event.body.issue.body) + "\n\nCloses " + event.body.issue.html_url
  }

---
# Gitea says only that the labels have changed, so take the label off before you change others.
key: gitea-issue
harness_id: ticket-to-merge
webhook:
  verify: gitea
  secret: forge-hook
  filter: >-
    event.headers["x-gitea-event"] == "issues" && event.body.action == "label_updated"
    && event.body.issue.labels.exists(label, label.name == "synod")
project: "{{ event.body.repository.full_name }}"
title: "{{ event.body.issue.title }}"
input: |
  {
    "title": event.body.issue.title,
    "ticket": event.body.issue.body + "\n\nCloses #" + string(event.body.issue.number)
  }
