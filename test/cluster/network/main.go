// Network is the local cluster's DNS server and Knative ingress. It runs on the node, not in a pod,
// and keeps answering from its caches while the API server is away.
package main

import (
	"context"
	"flag"
	"log"
	"net"
	"net/http"
	"net/netip"
	"time"

	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	networking "knative.dev/networking/pkg/client/clientset/versioned"
	networkinginformers "knative.dev/networking/pkg/client/informers/externalversions"
)

func main() {
	kubeconfig := flag.String("kubeconfig", "", "path of the cluster's kubeconfig")
	var address netip.Addr
	flag.TextVar(&address, "address", netip.Addr{}, "IP address on which to serve ports 53 and 80")
	flag.Parse()
	log.Fatal(run(context.Background(), *kubeconfig, address))
}

func run(ctx context.Context, kubeconfig string, address netip.Addr) error {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return err
	}
	config.QPS = -1
	config.WarningHandler = rest.NoWarnings{}
	client := networking.NewForConfigOrDie(config)

	coreFactory := informers.NewSharedInformerFactory(kubernetes.NewForConfigOrDie(config), 0)
	ingressFactory := networkinginformers.NewSharedInformerFactory(client, 0)
	core := coreFactory.Core().V1()
	ingresses := ingressFactory.Networking().V1alpha1().Ingresses()
	backends := directory{services: core.Services().Lister(), endpoints: core.Endpoints().Lister()}
	if err := ingresses.Informer().AddIndexers(hostIndexers); err != nil {
		return err
	}
	announcer := newAnnouncer(client, ingresses.Lister(), backends, address)
	if err := announcer.watch(ingresses.Informer(), core.Services().Informer(), core.Endpoints().Informer()); err != nil {
		return err
	}

	// Ingresses are not waited for: Serving, which defines them, needs DNS to start.
	ingressFactory.Start(ctx.Done())
	coreFactory.Start(ctx.Done())
	coreFactory.WaitForCacheSync(ctx.Done())
	go announcer.run(ctx)

	dns, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(netip.AddrPortFrom(address, 53)))
	if err != nil {
		return err
	}
	ingress := &http.Server{
		Addr:              netip.AddrPortFrom(address, 80).String(),
		Handler:           newProxy(ingresses.Informer().GetIndexer(), backends),
		ReadHeaderTimeout: time.Minute,
	}
	failed := make(chan error)
	go func() { failed <- serveDNS(dns, backends) }()
	go func() { failed <- ingress.ListenAndServe() }()
	return <-failed
}
