apiVersion: v1
kind: Namespace
metadata:
  name: doubt
  labels:
    # The workers are not privileged, but "baseline" forbids their seccomp and AppArmor settings.
    pod-security.kubernetes.io/enforce: privileged
