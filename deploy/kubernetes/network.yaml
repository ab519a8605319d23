# A repository's set-up command shares the worker's network. This keeps it from the cloud's
# metadata address and from private networks, but for names and the database.
# Add a rule for a GitHub Enterprise Server, registry, proxy or model at a private address.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: doubt-worker
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: doubt, app.kubernetes.io/component: worker}
  policyTypes: [Egress]
  egress:
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
    - ports:
        - {protocol: UDP, port: 53}
        - {protocol: TCP, port: 53}
        - {protocol: TCP, port: 5432}
