# One load test in four shards. docs/load-test.md shows how to give it its server, start time and key.
apiVersion: batch/v1
kind: Job
metadata:
  name: portent-loadtest
spec:
  completionMode: Indexed
  # Both must be the N of --shard, since all shards play at once.
  completions: 4
  parallelism: 4
  # A shard that fails is not run again, since it would play alone, and does not stop the others.
  backoffLimitPerIndex: 0
  # Longer than the wait for the start, the joins and --duration together.
  activeDeadlineSeconds: 1800
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { batch.kubernetes.io/job-name: portent-loadtest }
      containers:
        - name: shard
          # The Dockerfile's `tools` target, under the name that it has in your registry.
          image: portent-tools:0.1.0
          command: [portent-loadtest]
          args:
            - --shard=$(JOB_COMPLETION_INDEX)/4
            - --start-at=$(START_AT)
            - --server=$(SERVER)
            - --fingerprint=$(FINGERPRINT)
            - --signing-key=/keys/private/token.key
            - --players=4000
            - --light=0.9
            - --duration=60s
            # Without a limit on processor time, the default goes by the cores of the node.
            - --threads=1
            - --json
          envFrom:
            - configMapRef: { name: portent-loadtest }
          # A limit on processor time would pause the bots, and make their commands late.
          resources:
            requests: { cpu: "1", memory: 512Mi }
            limits: { memory: 1Gi }
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: signing-key, mountPath: /keys/private, readOnly: true }
      volumes:
        - name: signing-key
          secret: { secretName: portent-signing-key }
