# Three nodes, with their checkpoints in S3. Bring your own ZooKeeper and bucket, and set `image`.
#
#   kubectl create configmap weir --from-literal=zookeeper=HOST:2181 --from-literal=state=s3://BUCKET/weir
#   kubectl create secret generic weir-token --from-literal=token="$(openssl rand -hex 32)"
#   kubectl create secret generic weir-s3 --from-env-file=s3.env
#   kubectl apply --filename deploy/kubernetes.yaml
#
# s3.env sets AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and AWS_REGION or AWS_ENDPOINT_URL.
# Links between nodes are encrypted, but clients speak plain HTTP: put TLS in front, with an
# --allow-host for its name. Queries on files need a volume that all nodes share, as --files.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: weir
spec:
  replicas: 3
  serviceName: weir-nodes
  podManagementPolicy: Parallel
  # Time for a new node to take its share before the next one leaves.
  minReadySeconds: 15
  selector:
    matchLabels: {app.kubernetes.io/name: weir}
  template:
    metadata:
      labels: {app.kubernetes.io/name: weir}
    spec:
      # At SIGTERM a node takes up to 20 s to hand its work over.
      terminationGracePeriodSeconds: 45
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: weir}
      containers:
        - name: weir
          image: weir:0.1.0
          args:
            - serve
            - --state=$(STATE)
            - --zookeeper=$(ZOOKEEPER)
            - --cluster=weir-$(NAMESPACE)
            - --threads=$(CORES)
            - --listen=0.0.0.0:8471
            # Not the pod's name, which DNS caches would give its old address after a restart.
            - --advertise=$(POD_IP)
            - --http=0.0.0.0:8470
            - --allow-host=weir
            - --allow-host=weir.$(NAMESPACE)
            - --allow-host=weir.$(NAMESPACE).svc
            - --allow-host=weir.$(NAMESPACE).svc.cluster.local
            - --allow-host=$(POD_NAME).weir-nodes
            - --allow-host=$(POD_NAME).weir-nodes.$(NAMESPACE).svc.cluster.local
          env:
            - name: STATE
              valueFrom: {configMapKeyRef: {name: weir, key: state}}
            - name: ZOOKEEPER
              valueFrom: {configMapKeyRef: {name: weir, key: zookeeper}}
            - name: WEIR_TOKEN
              valueFrom: {secretKeyRef: {name: weir-token, key: token}}
            - name: NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: POD_IP
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
            - name: CORES
              valueFrom: {resourceFieldRef: {resource: requests.cpu}}
          envFrom:
            - secretRef: {name: weir-s3}
          ports:
            - {name: http, containerPort: 8470}
            - {name: nodes, containerPort: 8471}
          # No CPU limit, since throttling would show in every p99.
          resources:
            requests: {cpu: "2", memory: 2Gi}
            limits: {memory: 2Gi}
          # A node answers once it has joined, so this waits five minutes for ZooKeeper.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 150
          # It fails while the node is out of touch with ZooKeeper, which a restart would not mend.
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 3
            timeoutSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            # Until the Service has stopped sending it requests.
            preStop:
              exec: {command: [sleep, "5"]}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
# For clients. Any node takes any request.
apiVersion: v1
kind: Service
metadata:
  name: weir
spec:
  selector: {app.kubernetes.io/name: weir}
  ports:
    - {name: http, port: 8470, targetPort: http}
---
# Gives each pod a name, ready or not.
apiVersion: v1
kind: Service
metadata:
  name: weir-nodes
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: weir}
  ports:
    - {name: http, port: 8470, targetPort: http}
    - {name: nodes, port: 8471, targetPort: nodes}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: weir
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: weir}
