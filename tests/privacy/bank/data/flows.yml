flows:
  block_card:
    description: Block a lost or stolen bank card.
    steps:
      - collect: holder
        description: The name of the card's holder.
      - collect: born
        description: The holder's date of birth.
      - collect: contact
        description: The holder's e-mail address.
      - collect: confirmed
        ask_before_filling: true
      - collect: pin
        description: The secret PIN.
        ask_before_filling: true
        rejections:
          - if: not slots.pin matches "^[0-9]{6}$"
            utter: utter_six_digits
      - action: action_block_card
  who_am_i:
    description: Say which customer is signed in.
    steps:
      - action: utter_customer
