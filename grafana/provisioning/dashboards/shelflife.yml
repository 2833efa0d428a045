apiVersion: 1
providers:
  - name: Shelflife
    type: file
    options:
      path: /dashboards
