package export

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
)

// lastingCodes say that the robot's token, keyword, signature or list of addresses is wrong, or that it is gone.
// Any other code is tried again: the services have many codes for a rate limit, and a lost alert costs more than a retry.
var lastingCodes = []int64{
	300001, 300005, 310000, 400101, 400102, // DingTalk
	19001, 19021, 19022, 19024, // Feishu
	93000, // WeCom
}

// teamsRefusal is how Microsoft Teams wraps a status in a 200.
var teamsRefusal = regexp.MustCompile(`Teams endpoint returned HTTP error (\d{3})`)

func statusRefusal(code int) (retry bool, err error) {
	retry = code >= 500 || code == http.StatusTooManyRequests || code == http.StatusRequestTimeout
	return retry, fmt.Errorf("the receiver answered %d %s; check the URL, its secret and its format or template", code, http.StatusText(code))
}

// refusalInBody reads the body of a 200 OK, in which some chat services refuse. Any other body is a success.
// The error quotes no text of the reply, which may echo the token.
func refusalInBody(body []byte) (retry bool, err error) {
	if m := teamsRefusal.FindSubmatch(body); m != nil {
		code, _ := strconv.Atoi(string(m[1]))
		return statusRefusal(code)
	}
	var reply struct {
		Errcode json.Number // DingTalk, WeCom
		Code    json.Number // Feishu, beside Msg. Other receivers put an HTTP status here.
		Msg     *string
		OK      *bool // Slack's Web API
	}
	_ = json.Unmarshal(body, &reply)
	code, _ := reply.Errcode.Int64()
	if feishu, _ := reply.Code.Int64(); reply.Msg != nil && feishu >= 1000 {
		code = feishu
	}
	switch {
	case slices.Contains(lastingCodes, code):
		return false, fmt.Errorf("the receiver answered with its error code %d; check the robot's keyword, token and secret", code)
	case code != 0:
		return true, fmt.Errorf("the receiver answered with its error code %d; check the template, and the robot's rate limit", code)
	case reply.OK != nil && !*reply.OK:
		return true, errors.New("the receiver answered that the post was not ok; check the URL and the template")
	}
	return false, nil
}
