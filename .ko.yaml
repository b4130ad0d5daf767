defaultBaseImage: gcr.io/distroless/static:nonroot
defaultLdflags: [-s, -w]
