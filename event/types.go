package event

// The event types of AG-UI 1.0.
const (
	TypeRunStarted              Type = "RUN_STARTED"
	TypeRunFinished             Type = "RUN_FINISHED"
	TypeRunError                Type = "RUN_ERROR"
	TypeTextMessageStart        Type = "TEXT_MESSAGE_START"
	TypeTextMessageContent      Type = "TEXT_MESSAGE_CONTENT"
	TypeTextMessageEnd          Type = "TEXT_MESSAGE_END"
	TypeReasoningStart          Type = "REASONING_START"
	TypeReasoningMessageStart   Type = "REASONING_MESSAGE_START"
	TypeReasoningMessageContent Type = "REASONING_MESSAGE_CONTENT"
	TypeReasoningMessageEnd     Type = "REASONING_MESSAGE_END"
	TypeReasoningEnd            Type = "REASONING_END"
	TypeToolCallStart           Type = "TOOL_CALL_START"
	TypeToolCallArgs            Type = "TOOL_CALL_ARGS"
	TypeToolCallEnd             Type = "TOOL_CALL_END"
	TypeToolCallResult          Type = "TOOL_CALL_RESULT"
	TypeCustom                  Type = "CUSTOM"
	TypeStepStarted             Type = "STEP_STARTED"
	TypeStepFinished            Type = "STEP_FINISHED"
	TypeStateSnapshot           Type = "STATE_SNAPSHOT"
	TypeStateDelta              Type = "STATE_DELTA"
	TypeMessagesSnapshot        Type = "MESSAGES_SNAPSHOT"
	TypeActivitySnapshot        Type = "ACTIVITY_SNAPSHOT"
	TypeActivityDelta           Type = "ACTIVITY_DELTA"
	TypeSubagentStarted         Type = "SUBAGENT_STARTED"
	TypeSubagentFinished        Type = "SUBAGENT_FINISHED"
	TypeSubagentError           Type = "SUBAGENT_ERROR"
	TypeReasoningEncryptedValue Type = "REASONING_ENCRYPTED_VALUE"
	TypeTextMessageChunk        Type = "TEXT_MESSAGE_CHUNK"
	TypeToolCallChunk           Type = "TOOL_CALL_CHUNK"
	TypeReasoningMessageChunk   Type = "REASONING_MESSAGE_CHUNK"
	TypeRaw                     Type = "RAW"
)

var constructors = map[Type]func() Event{
	TypeRunStarted:              func() Event { return new(RunStarted) },
	TypeRunFinished:             func() Event { return new(RunFinished) },
	TypeRunError:                func() Event { return new(RunError) },
	TypeTextMessageStart:        func() Event { return new(TextMessageStart) },
	TypeTextMessageContent:      func() Event { return new(TextMessageContent) },
	TypeTextMessageEnd:          func() Event { return new(TextMessageEnd) },
	TypeReasoningStart:          func() Event { return new(ReasoningStart) },
	TypeReasoningMessageStart:   func() Event { return new(ReasoningMessageStart) },
	TypeReasoningMessageContent: func() Event { return new(ReasoningMessageContent) },
	TypeReasoningMessageEnd:     func() Event { return new(ReasoningMessageEnd) },
	TypeReasoningEnd:            func() Event { return new(ReasoningEnd) },
	TypeToolCallStart:           func() Event { return new(ToolCallStart) },
	TypeToolCallArgs:            func() Event { return new(ToolCallArgs) },
	TypeToolCallEnd:             func() Event { return new(ToolCallEnd) },
	TypeToolCallResult:          func() Event { return new(ToolCallResult) },
	TypeCustom:                  func() Event { return new(Custom) },
	TypeStepStarted:             func() Event { return new(StepStarted) },
	TypeStepFinished:            func() Event { return new(StepFinished) },
	TypeStateSnapshot:           func() Event { return new(StateSnapshot) },
	TypeStateDelta:              func() Event { return new(StateDelta) },
	TypeMessagesSnapshot:        func() Event { return new(MessagesSnapshot) },
	TypeActivitySnapshot:        func() Event { return new(ActivitySnapshot) },
	TypeActivityDelta:           func() Event { return new(ActivityDelta) },
	TypeSubagentStarted:         func() Event { return new(SubagentStarted) },
	TypeSubagentFinished:        func() Event { return new(SubagentFinished) },
	TypeSubagentError:           func() Event { return new(SubagentError) },
	TypeReasoningEncryptedValue: func() Event { return new(ReasoningEncryptedValue) },
	TypeTextMessageChunk:        func() Event { return new(TextMessageChunk) },
	TypeToolCallChunk:           func() Event { return new(ToolCallChunk) },
	TypeReasoningMessageChunk:   func() Event { return new(ReasoningMessageChunk) },
	TypeRaw:                     func() Event { return new(Raw) },
}

func (*RunStarted) Type() Type              { return TypeRunStarted }
func (*RunFinished) Type() Type             { return TypeRunFinished }
func (*RunError) Type() Type                { return TypeRunError }
func (*TextMessageStart) Type() Type        { return TypeTextMessageStart }
func (*TextMessageContent) Type() Type      { return TypeTextMessageContent }
func (*TextMessageEnd) Type() Type          { return TypeTextMessageEnd }
func (*ReasoningStart) Type() Type          { return TypeReasoningStart }
func (*ReasoningMessageStart) Type() Type   { return TypeReasoningMessageStart }
func (*ReasoningMessageContent) Type() Type { return TypeReasoningMessageContent }
func (*ReasoningMessageEnd) Type() Type     { return TypeReasoningMessageEnd }
func (*ReasoningEnd) Type() Type            { return TypeReasoningEnd }
func (*ToolCallStart) Type() Type           { return TypeToolCallStart }
func (*ToolCallArgs) Type() Type            { return TypeToolCallArgs }
func (*ToolCallEnd) Type() Type             { return TypeToolCallEnd }
func (*ToolCallResult) Type() Type          { return TypeToolCallResult }
func (*Custom) Type() Type                  { return TypeCustom }
func (*StepStarted) Type() Type             { return TypeStepStarted }
func (*StepFinished) Type() Type            { return TypeStepFinished }
func (*StateSnapshot) Type() Type           { return TypeStateSnapshot }
func (*StateDelta) Type() Type              { return TypeStateDelta }
func (*MessagesSnapshot) Type() Type        { return TypeMessagesSnapshot }
func (*ActivitySnapshot) Type() Type        { return TypeActivitySnapshot }
func (*ActivityDelta) Type() Type           { return TypeActivityDelta }
func (*SubagentStarted) Type() Type         { return TypeSubagentStarted }
func (*SubagentFinished) Type() Type        { return TypeSubagentFinished }
func (*SubagentError) Type() Type           { return TypeSubagentError }
func (*ReasoningEncryptedValue) Type() Type { return TypeReasoningEncryptedValue }
func (*TextMessageChunk) Type() Type        { return TypeTextMessageChunk }
func (*ToolCallChunk) Type() Type           { return TypeToolCallChunk }
func (*ReasoningMessageChunk) Type() Type   { return TypeReasoningMessageChunk }
func (*Raw) Type() Type                     { return TypeRaw }
