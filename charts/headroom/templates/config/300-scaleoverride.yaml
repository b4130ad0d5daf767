{{- /* Generated from config/300-scaleoverride.yaml by hack/update-chart.sh. DO NOT EDIT. */}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
    controller-gen.kubebuilder.io/version: v0.19.0
  name: scaleoverrides.scaling.headroom.dev
spec:
  group: scaling.headroom.dev
  names:
    categories:
    - headroom
    kind: ScaleOverride
    listKind: ScaleOverrideList
    plural: scaleoverrides
    singular: scaleoverride
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.target
      name: Target
      type: string
    - jsonPath: .spec.minScale
      name: Min
      type: integer
    - jsonPath: .spec.maxScale
      name: Max
      type: integer
    - jsonPath: .spec.scaleBuffer
      name: Buffer
      priority: 1
      type: string
    - jsonPath: .spec.action
      name: Action
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.until
      name: Until
      type: string
    - jsonPath: .status.nextOpening
      name: Next
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=='Conflict')].status
      name: Conflict
      type: string
    - jsonPath: .spec.reason
      name: Reason
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          ScaleOverride changes how Knative Services scale, for a time or until it is
          deleted, without making a new Revision.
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
            description: ScaleOverrideSpec is what to change, where and when.
            properties:
              action:
                description: Action is Freeze, to hold the count, or Stop, to go to
                  zero and stay there.
                enum:
                - Freeze
                - Stop
                type: string
              maxScale:
                description: MaxScale is a ceiling, in place of the template's max-scale,
                  and is divided likewise.
                format: int32
                maximum: 1000000
                minimum: 0
                type: integer
                x-kubernetes-validations:
                - message: 'maxScale must be 1 or more; for no pods, use action: Stop'
                  rule: self != 0
              minScale:
                description: |-
                  MinScale is a floor, in place of the template's min-scale; see replace. On a
                  Service it is divided over the Revisions by their share of traffic.
                format: int32
                maximum: 1000000
                minimum: 0
                type: integer
              reason:
                description: Reason is a note for whoever finds the override.
                maxLength: 1024
                type: string
              replace:
                description: |-
                  Replace lets an override with a selector loosen what a Service sets for itself.
                  Without it, a higher min-scale, a lower max-scale and a larger scale-buffer
                  stay. An override that names a Service or a Revision always replaces them.
                type: boolean
              scaleBuffer:
                description: 'ScaleBuffer is spare pods, in place of each Revision''s
                  scale-buffer: 2, "20%" or "2, 20%".'
                x-kubernetes-int-or-string: true
              target:
                description: Target is what an override applies to, in its own namespace.
                properties:
                  revision:
                    description: Revision names one Revision.
                    maxLength: 63
                    minLength: 1
                    type: string
                  selector:
                    description: Selector picks Knative Services by label. Each gets
                      the whole override.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
                              type: string
                            operator:
                              description: |-
                                operator represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists and DoesNotExist.
                              type: string
                            values:
                              description: |-
                                values is an array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. This array is replaced during a strategic
                                merge patch.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: |-
                          matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                          map is equivalent to an element of matchExpressions, whose key field is "key", the
                          operator is "In", and the values array contains only "value". The requirements are ANDed.
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                  service:
                    description: Service names a Knative Service.
                    maxLength: 63
                    minLength: 1
                    type: string
                type: object
                x-kubernetes-validations:
                - message: set exactly one of service, revision and selector
                  rule: '[has(self.service), has(self.revision), has(self.selector)].exists_one(set,
                    set)'
              window:
                description: Window is when the override applies. With none, it applies
                  until it is deleted.
                properties:
                  cron:
                    description: |-
                      Cron is when the window opens: minute, hour, day of month, month and day of week.
                      The day of month may be L, the last one.
                    maxLength: 256
                    type: string
                  duration:
                    description: |-
                      Duration is the elapsed time for which the window stays open, such as
                      15h40m. A start with none stays open.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: duration must be above zero, such as 1h30m
                      rule: self.matches('^[^-]*[1-9]')
                  except:
                    description: |-
                      Except is the dates, in timeZone, on which a cron window does not open:
                      single ones such as 2027-12-24, or ranges such as 2027-12-31..2028-01-02.
                    items:
                      maxLength: 64
                      type: string
                    maxItems: 400
                    type: array
                    x-kubernetes-list-type: atomic
                  lead:
                    description: |-
                      Lead is how early minScale applies, so that its pods are ready when the
                      window opens. The default comes from the measured pod start time.
                    maxLength: 32
                    type: string
                  start:
                    description: Start is when the window opens, once, in RFC 3339.
                    maxLength: 64
                    type: string
                  timeZone:
                    description: TimeZone is the IANA zone of cron, and of a start
                      with no offset. The default is UTC.
                    maxLength: 64
                    type: string
                type: object
                x-kubernetes-validations:
                - message: set exactly one of cron and start
                  rule: has(self.cron) != has(self.start)
                - message: a cron window needs a duration, such as 8h
                  rule: '!has(self.cron) || has(self.duration)'
            required:
            - target
            type: object
            x-kubernetes-validations:
            - message: set at least one of minScale, maxScale, scaleBuffer and action
              rule: has(self.minScale) || has(self.maxScale) || has(self.scaleBuffer)
                || has(self.action)
            - message: minScale must not be above maxScale
              rule: '!has(self.minScale) || !has(self.maxScale) || self.maxScale ==
                0 || self.minScale <= self.maxScale'
          status:
            description: ScaleOverrideStatus is what an override is doing.
            properties:
              conditions:
                description: Conditions are Ready, Conflict and, for a floor, PodsReady.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              lead:
                description: 'Lead is how early the floor opens: the longest, over
                  the Services targeted.'
                type: string
              nextOpening:
                description: NextOpening is when the window next opens.
                format: date-time
                type: string
              observedGeneration:
                format: int64
                type: integer
              phase:
                description: Phase is Scheduled, Preparing (the floor has opened early),
                  Active, Expired or Invalid.
                type: string
              revisionCount:
                description: RevisionCount is how many Revisions are affected now.
                format: int32
                type: integer
              revisions:
                description: Revisions is the first 100 of them.
                items:
                  description: AffectedRevision is the bounds in force on a Revision,
                    after every override.
                  properties:
                    maxScale:
                      description: MaxScale is absent where there is no ceiling, and
                        0 under Stop.
                      format: int32
                      type: integer
                    minScale:
                      format: int32
                      type: integer
                    name:
                      type: string
                  required:
                  - minScale
                  - name
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              target:
                description: Target is spec.target on one line.
                type: string
              until:
                description: Until is when the open window closes.
                format: date-time
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
