// Serves an EDMX file with SAP's mock server on a free port, and prints the port.
const http = require("node:http");
const MockServer = require("@sap-ux/fe-mockserver-core").default;

const [metadataPath, mockdataPath] = process.argv.slice(2);
const mock = new MockServer({
  services: [{ urlPath: "/sap/opu/odata/sap/API_SALES_ORDER_SRV", metadataPath, mockdataPath, validateETag: true }],
  annotations: [],
});
mock.isReady.then(() => {
  const server = http.createServer((request, response) =>
    mock.getRouter()(request, response, () => response.writeHead(404).end()),
  );
  server.listen(0, "127.0.0.1", () => console.log("port", server.address().port));
});
