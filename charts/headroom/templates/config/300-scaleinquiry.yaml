{{- /* Generated from config/300-scaleinquiry.yaml by hack/update-chart.sh. DO NOT EDIT. */}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
    controller-gen.kubebuilder.io/version: v0.19.0
  name: scaleinquiries.scaling.headroom.dev
spec:
  group: scaling.headroom.dev
  names:
    kind: ScaleInquiry
    listKind: ScaleInquiryList
    plural: scaleinquiries
    singular: scaleinquiry
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.service
      name: Service
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          ScaleInquiry asks the controller, once, for the live decisions on the
          Revisions of its namespace. The controller deletes it soon after it has answered.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: ScaleInquirySpec is the question.
            properties:
              after:
                description: After is the status.continue of the inquiry that this
                  one follows.
                maxLength: 253
                type: string
              compare:
                description: Compare asks for each Service's usage under Headroom
                  beside that under another autoscaler.
                type: boolean
              scrape:
                description: Scrape asks the controller to try reading each Revision's
                  pods.
                type: boolean
              service:
                description: |-
                  Service is the name of a Service, a Configuration or a Revision. With
                  none, the answer covers the namespace and leaves out the steps and changes.
                maxLength: 253
                type: string
              sinceSeconds:
                description: SinceSeconds asks for the changes of count in this many
                  seconds before now.
                format: int32
                maximum: 604800
                minimum: 0
                type: integer
              stepSeconds:
                description: StepSeconds asks for the usage over time too, in steps
                  of this length.
                format: int32
                maximum: 604800
                minimum: 60
                type: integer
              untilSeconds:
                description: UntilSeconds ends the usage this many seconds before
                  now.
                format: int32
                maximum: 604800
                minimum: 0
                type: integer
              usage:
                description: Usage asks for waits and pod time instead, over sinceSeconds.
                type: boolean
            type: object
          status:
            description: ScaleInquiryStatus is the reply.
            properties:
              answer:
                description: Answer has the form that `kn-headroom explain -o json`
                  prints.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              continue:
                description: Continue is set when more Revisions follow than one answer
                  holds.
                type: string
              message:
                description: Message says why it was refused.
                type: string
              phase:
                description: Phase is Answered or Refused, and absent before then.
                type: string
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
