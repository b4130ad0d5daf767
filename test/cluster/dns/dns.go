package main

import (
	"log"
	"net"

	"golang.org/x/net/dns/dnsmessage"
)

// serveDNS answers queries for Services' IPv4 addresses until the socket fails.
func serveDNS(socket net.PacketConn, names directory) error {
	query := make([]byte, 4096)
	for {
		n, client, err := socket.ReadFrom(query)
		if err != nil {
			return err
		}
		reply, err := answer(query[:n], names)
		if err == nil {
			_, err = socket.WriteTo(reply, client)
		}
		if err != nil {
			log.Printf("DNS query from %s: %v", client, err)
		}
	}
}

// answer's records have no time to live: the endpoints of a headless Service change at any moment.
func answer(query []byte, names directory) ([]byte, error) {
	var parser dnsmessage.Parser
	header, err := parser.Start(query)
	if err != nil {
		return nil, err
	}
	question, err := parser.Question()
	if err != nil {
		return nil, err
	}
	reply := dnsmessage.Message{
		Header: dnsmessage.Header{
			ID: header.ID, Response: true, Authoritative: true,
			RecursionDesired: header.RecursionDesired, RecursionAvailable: true,
		},
		Questions: []dnsmessage.Question{question},
	}
	addresses, exists := names.lookup(question.Name.String())
	if !exists {
		reply.RCode = dnsmessage.RCodeNameError
	}
	for _, address := range addresses {
		if question.Type == dnsmessage.TypeA && address.Is4() {
			reply.Answers = append(reply.Answers, dnsmessage.Resource{
				Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET},
				Body:   &dnsmessage.AResource{A: address.As4()},
			})
		}
	}
	return reply.Pack()
}
