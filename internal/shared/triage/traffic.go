package triage

// Traffic is what rose with a finding in the web server's access log, the largest rise first.
type Traffic struct {
	URLs    []Riser // paths such as /products/7, all that lie under one, as /products/*, or a parameter of one, as /?p=*
	Clients []Riser
	Proxies []string `holds:"name"` // the site's own addresses through which the clients came, at most 16
	Bot     *Bot     // nil unless one client made the rise, and is safe to block
}

// Bot is a client that no other visitor was seen to share an address with.
type Bot struct {
	Address   string `holds:"value"`
	Forwarded bool   // a proxy names it in X-Forwarded-For
}

// Riser is a URL or a client address, with its requests a second.
type Riser struct {
	Name  string `holds:"family"`
	Rate  float64
	Usual Value // not known if the log was opened during the fault; the riser is then one of the busiest
}

// Evidence says it in a line for the URLs and one for the clients. A nil Traffic says nothing.
func (t *Traffic) Evidence() (lines []Msg) {
	if t == nil {
		return nil
	}
	if len(t.URLs) > 0 {
		lines = append(lines, M("traffic.urls", Sub(riserList(t.URLs, Pattern))))
	}
	if len(t.Clients) > 0 {
		lines = append(lines, M("traffic.clients", Sub(riserList(t.Clients, ID))))
	}
	return lines
}

func riserList(risers []Riser, kind func(string) Arg) Msg {
	list := Arg{Kind: ArgList}
	for _, r := range risers {
		if r.Usual.OK {
			list.List = append(list.List, Sub(M("traffic.rose", kind(r.Name), Rate(r.Rate), Rate(r.Usual.V))))
		} else {
			list.List = append(list.List, Sub(M("traffic.rate", kind(r.Name), Rate(r.Rate))))
		}
	}
	if !risers[0].Usual.OK {
		return M("traffic.busiest", list)
	}
	return M("traffic.risen", list)
}
