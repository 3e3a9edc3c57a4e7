asyncapi: 3.0.0
