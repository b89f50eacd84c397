import { arg } from '@saltern/arguments';
import { flag, setting } from './setting.ts';

export const gatewaySettings = {
  salt_gateway: setting(flag, false, "Serve stock Salt minions too, in Salt's own protocol."),
  publish_port: setting(() => arg.port, 4505, 'With `salt_gateway`, the port on which Salt minions get their jobs.'),
  ret_port: setting(() => arg.port, 4506, 'With `salt_gateway`, the port to which Salt minions send their requests.'),
};
