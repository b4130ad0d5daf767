// DNS is the local cluster's name server. It runs on the node, not in a pod, and keeps answering from
// its caches while the API server is away.
package main

import (
	"context"
	"flag"
	"log"
	"net"
	"net/netip"

	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

func main() {
	kubeconfig := flag.String("kubeconfig", "", "path of the cluster's kubeconfig")
	var address netip.Addr
	flag.TextVar(&address, "address", netip.Addr{}, "IP address on which to serve port 53")
	flag.Parse()
	log.Fatal(run(context.Background(), *kubeconfig, address))
}

func run(ctx context.Context, kubeconfig string, address netip.Addr) error {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return err
	}
	config.WarningHandler = rest.NoWarnings{}
	factory := informers.NewSharedInformerFactory(kubernetes.NewForConfigOrDie(config), 0)
	core := factory.Core().V1()
	names := directory{services: core.Services().Lister(), endpoints: core.Endpoints().Lister()}
	factory.Start(ctx.Done())
	factory.WaitForCacheSync(ctx.Done())

	socket, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(netip.AddrPortFrom(address, 53)))
	if err != nil {
		return err
	}
	return serveDNS(socket, names)
}
