package runlog

// PurposeKeepAlive is that of a call which only renews a provider's cache.
const PurposeKeepAlive = "keep-alive"

// IsUpkeep reports whether calls of a purpose do none of the work, and add no reply to a conversation.
func IsUpkeep(purpose string) bool {
	return purpose == PurposeCompaction || purpose == PurposeEmbedding || purpose == PurposeKeepAlive
}
