apiVersion: 1
providers:
  - name: Tagtide
    type: file
    options:
      path: /etc/grafana/dashboards
