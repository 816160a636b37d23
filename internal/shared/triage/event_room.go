package triage

// The terms on which watching listens to a Redis's events. They also tell trace whether its events would be heard.
const (
	// EventsFreeShare is the share of the free memory that unread events may take.
	EventsFreeShare = 0.5
	// EventsEvictableShare is the share of the keys whose place they may take besides, in a cache that evicts.
	EventsEvictableShare = 0.01
	// SubscriberCutOff is the default number of unread bytes at which Redis disconnects a subscriber. Miss events need that much room.
	SubscriberCutOff = 32 << 20
)
