export const gatewaySettings = {};
