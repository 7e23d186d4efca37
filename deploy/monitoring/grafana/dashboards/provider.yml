apiVersion: 1
providers:
  - name: portent
    type: file
    options: { path: /etc/grafana/provisioning/dashboards }
