bots:
  bank: {model: live}
channels:
  telegram: [bank]
