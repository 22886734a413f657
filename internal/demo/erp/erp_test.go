package erp_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/paraph/paraph/internal/demo/erp"
)

func TestTheStandInRefusesWhatSAPGatewayRefuses(t *testing.T) {
	const (
		order   = "/API_SALES_ORDER_SRV/A_SalesOrder('4713')"
		account = "/Z_ORDER_WORKLIST_SRV/CreditAccount('10100003')"
		unblock = `{"DeliveryBlockReason":""}`
	)
	system := erp.New(erp.BlockedOrders()...)
	send := func(user, method, path, body string, header http.Header) *httptest.ResponseRecorder {
		request := httptest.NewRequest(method, erp.Root+path, strings.NewReader(body))
		request.Header = header
		request.SetBasicAuth(user, system.Passwords[user])
		response := httptest.NewRecorder()
		system.ServeHTTP(response, request)
		return response
	}
	fetched := send(erp.Writer, "GET", order, "", http.Header{"X-Csrf-Token": {"Fetch"}, "Accept": {"application/json"}}).Header()
	good := http.Header{
		"X-Csrf-Token": fetched["X-Csrf-Token"], "If-Match": fetched["Etag"], "Accept": {"application/json"}, "Content-Type": {"application/json"},
	}
	for _, cookie := range fetched["Set-Cookie"] {
		good.Add("Cookie", strings.Split(cookie, ";")[0])
	}
	for _, c := range []struct {
		user, path, body, without string
		want                      int
	}{
		{"NOBODY", order, unblock, "", 401},
		{erp.Reader, order, unblock, "", 403},
		{erp.Writer, order, unblock, "X-Csrf-Token", 403},
		{erp.Writer, order, unblock, "Cookie", 403},
		{erp.Writer, order, unblock, "If-Match", 428},
		{erp.Writer, order, unblock, "Accept", 406},
		{erp.Writer, "/API_SALES_ORDER_SRV/A_SalesOrder(4713)", unblock, "", 400},
		{erp.Writer, order, `{"DeliveryBlockReason":"","TotalCreditCheckStatus":"D"}`, "", 400},
		{erp.Writer, order, `{"DeliveryBlockReason":"123"}`, "", 400},
		{erp.Writer, order, `{"RequestedDeliveryDate":"2026-03-31"}`, "", 400},
		{erp.Writer, account, `{"CreditLimit":1.5}`, "", 400},
		{erp.Writer, order, unblock, "", 204},
		{erp.Writer, order, unblock, "", 412},
	} {
		header := good.Clone()
		header.Del(c.without)
		if got := send(c.user, "PATCH", c.path, c.body, header); got.Code != c.want {
			t.Errorf("%+v: got %d %s", c, got.Code, got.Body)
		}
	}
	if writes := system.Writes(); len(writes) != 1 || system.Order("4713").DeliveryBlock != "" {
		t.Errorf("want one write that lifts the block, got %+v", writes)
	}
}
