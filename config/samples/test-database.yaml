# PostgreSQL runs beside the agent, on localhost, and is ready before setup fills it.
# The agent here is psql, and so its prompt is SQL. Any harness gets a database in the same way.
apiVersion: runwire.dev/v1alpha1
kind: Sandbox
metadata:
  name: database
spec:
  image: postgres:15
  env:
    - {name: PGHOST, value: 127.0.0.1}
    - {name: PGUSER, value: postgres}
    - {name: PGPASSWORD, value: test}
  workspace:
    setup:
      - psql --command "create table orders as select generate_series(1, 42) as id"
  harness:
    name: command
    command: [psql, --no-align, --tuples-only, --variable=ON_ERROR_STOP=1]
  network: {internet: false}
  pod:
    services:
      - name: postgres
        image: postgres:15
        runAsUser: 999 # the image's postgres user
        port: 5432
        env:
          - {name: POSTGRES_PASSWORD, value: test}
---
apiVersion: runwire.dev/v1alpha1
kind: AgentRun
metadata:
  name: count-orders
spec:
  sandbox: database
  prompt: select count(*) from orders;
