import { kind } from './kinds.ts';

export const gatewaySettings = {
  salt_gateway: kind.flag.default(false).describe("Serve stock Salt minions too, in Salt's own protocol."),
  publish_port: kind.port.default(4505).describe('With `salt_gateway`, the port on which Salt minions get their jobs.'),
  ret_port: kind.port
    .default(4506)
    .describe('With `salt_gateway`, the port to which Salt minions send their requests.'),
};
