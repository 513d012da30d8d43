# An indexed Job. The image must have harness, and in its working directory the tests in build/ and
# timings.json. The claim must be ReadWriteMany, and empty at the start. Once the Job has ended, run
# this wherever the volume is mounted:
#
#   harness merge --json results.json /results/shard-*.json
apiVersion: batch/v1
kind: Job
metadata:
  name: harness
spec:
  completionMode: Indexed
  completions: 4 # A pod is not told this number, so auto/4 repeats it.
  parallelism: 4
  backoffLimitPerIndex: 0 # A shard with a failure is not run again, and the others go on.
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: shard
          image: your-tests
          command:
            - sh
            - -c
            - >-
              exec harness --shard auto/4 --timings timings.json
              --json "/results/shard-$JOB_COMPLETION_INDEX.json" build
          resources:
            limits:
              cpu: "4" # harness takes its -j from this.
          volumeMounts:
            - name: results
              mountPath: /results
      volumes:
        - name: results
          persistentVolumeClaim:
            claimName: harness-results
