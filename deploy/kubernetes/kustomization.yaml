# The pods take their settings from a Secret named doubt. docs/deploy.md has the steps.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: doubt
resources:
  - namespace.yaml
  - web.yaml
  - worker.yaml
  - network.yaml
images:
  - name: doubt
    newName: registry.example.com/doubt # where you pushed the image
    newTag: v0.1.0
