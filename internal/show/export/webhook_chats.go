package export

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"strconv"
	"strings"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

// Each chat gets the message where it reads no markup, since keys and statements are full of * and _.

func (d *delivery) headAndRest() (head, rest string) {
	head, rest, _ = strings.Cut(d.Text, "\n")
	return head, rest
}

var slackEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func slackBody(d *delivery) []byte {
	type plainText struct {
		Type  string `json:"type"`
		Text  string `json:"text"`
		Emoji bool   `json:"emoji"` // or user:100:name would have a picture in it
	}
	type block struct {
		Type string    `json:"type"`
		Text plainText `json:"text"`
	}
	head, _ := d.headAndRest()
	return marshal(struct {
		Text     string  `json:"text"` // for the notification
		Markdown bool    `json:"mrkdwn"`
		Blocks   []block `json:"blocks"`
	}{Text: slackEscapes.Replace(head), Blocks: []block{{"section", plainText{Type: "plain_text", Text: d.Text}}}})
}

func discordBody(d *delivery) []byte {
	const (
		suppressEmbeds = 1 << 2
		opening        = "\n```text\n"
		closing        = "\n```"
	)
	type mentions struct {
		Parse [0]string `json:"parse"`
	}
	head, rest := d.headAndRest()
	code := strings.ReplaceAll(rest, "``", "`\\x60") // which could end the block
	return marshal(struct {
		Content  string   `json:"content"`
		Mentions mentions `json:"allowed_mentions"`
		Flags    int      `json:"flags"`
	}{Content: text.Shorten(head+opening+code, maxChat-len(closing)) + closing, Flags: suppressEmbeds})
}

// teamsBody has text runs, which unlike text blocks are not Markdown.
func teamsBody(d *delivery) []byte {
	type run struct {
		Type   string `json:"type"`
		Text   string `json:"text"`
		Weight string `json:"weight,omitempty"`
		Color  string `json:"color,omitempty"`
	}
	type block struct {
		Type    string `json:"type"`
		Inlines []run  `json:"inlines"`
	}
	type card struct {
		Type    string  `json:"type"`
		Version string  `json:"version"`
		Body    []block `json:"body"`
	}
	type attachment struct {
		ContentType string `json:"contentType"`
		Content     card   `json:"content"`
	}
	content := card{Type: "AdaptiveCard", Version: "1.2"}
	for line := range strings.SplitSeq(d.Text, "\n") {
		if line != "" {
			content.Body = append(content.Body, block{"RichTextBlock", []run{{Type: "TextRun", Text: line}}})
		}
	}
	head := &content.Body[0].Inlines[0]
	head.Weight, head.Color = "bolder", "warning"
	if d.Event == noticeClosed {
		head.Color = "good"
	} else if d.Severity == triage.Incident {
		head.Color = "attention"
	}
	return marshal(struct {
		Type        string       `json:"type"`
		Attachments []attachment `json:"attachments"`
	}{"message", []attachment{{"application/vnd.microsoft.card.adaptive", content}}})
}

// robotBody is the text message of WeCom and DingTalk.
func robotBody(d *delivery) []byte {
	type content struct {
		Content string `json:"content"`
	}
	return marshal(struct {
		Type string  `json:"msgtype"`
		Text content `json:"text"`
	}{"text", content{d.Text}})
}

func dingTalkBody(d *delivery) []byte {
	if d.secret != "" {
		timestamp, query := strconv.FormatInt(d.now.UnixMilli(), 10), d.url.Query()
		query.Set("timestamp", timestamp)
		query.Set("sign", signature(d.secret, timestamp+"\n"+d.secret))
		d.url.RawQuery = query.Encode()
	}
	return robotBody(d)
}

func feishuBody(d *delivery) []byte {
	type content struct {
		Text string `json:"text"`
	}
	body := struct {
		Timestamp string  `json:"timestamp,omitempty"`
		Sign      string  `json:"sign,omitempty"`
		Type      string  `json:"msg_type"`
		Content   content `json:"content"`
	}{Type: "text", Content: content{d.Text}}
	if d.secret != "" {
		body.Timestamp = strconv.FormatInt(d.now.Unix(), 10)
		body.Sign = signature(body.Timestamp+"\n"+d.secret, "") // Feishu signs the empty message
	}
	return marshal(body)
}

func signature(key, message string) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(message))
	return base64.StdEncoding.EncodeToString(mac.Sum(nil))
}
