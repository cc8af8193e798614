AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: A rejoinder assistant

# `sam build` reads these too, which it cannot do with parameters.
Mappings:
  Build:
    Settings:
      Project: examples/bike_shop
      Architecture: x86_64 # or arm64
      ActionsImage: none # or the ECR address of an image made from functions/actions/Dockerfile

Parameters:
  Stage:
    Description: prod also protects the table against deletion.
    Type: String
    AllowedValues: [dev, prod]
    Default: dev
  CorsOrigins:
    Description: Comma-separated origins whose pages may call the API, or *.
    Type: String
    MaxLength: 190
    Default: ""
  RequestsPerSecond:
    Description: Past this rate, each gateway answers 429.
    Type: Number
    MinValue: 1
    Default: 100
  RequestBurst:
    Description: How many requests a gateway takes at once. Most regions allow an account 5000.
    Type: Number
    MinValue: 1
    Default: 100
  QueueConcurrency:
    Description: How many messengers' turns, and how many reminders, run at once. A new account has ten executions in all.
    Type: Number
    MinValue: 2
    MaxValue: 1000
    Default: 2
  WarmWriteUnits:
    Description: Write units a second to ready the table for, at about five to a turn. Over 4000 is charged once, and cannot be lowered.
    Type: Number
    MinValue: 4000
    Default: 4000
  TurnMemory:
    Description: Megabytes for the functions that run turns. Lambda gives CPU in proportion.
    Type: Number
    MinValue: 256
    MaxValue: 10240
    Default: 512
  ParseMemory:
    Description: Megabytes for the parse and predict functions.
    Type: Number
    MinValue: 256
    MaxValue: 10240
    Default: 256
  SnapStart:
    Description: PublishedVersions shortens cold starts, and bills while idle.
    Type: String
    AllowedValues: [None, PublishedVersions]
    Default: None
  SocketPaths:
    Description: Put CloudFront in front, so that WebSocket clients can use /socket.io/ and /ws/ paths.
    Type: String
    AllowedValues: ["true", "false"]
    Default: "false"
  Inspector:
    Description: Serve the inspector, behind the admin token.
    Type: String
    AllowedValues: ["true", "false"]
    Default: "false"
  NoLlm:
    Description: Call no language model, and need no key for one.
    Type: String
    AllowedValues: ["true", "false"]
    Default: "false"
  BedrockModels:
    Description: Comma-separated ARNs of the Bedrock models and inference profiles that turns may call.
    Type: String
    AllowedPattern: "^(arn:[a-z-]+:bedrock:[^, ]+(,arn:[a-z-]+:bedrock:[^, ]+)*)?$"
    Default: ""
  ConversationDays:
    Description: Erase a conversation that has been idle for this long. 0 keeps it.
    Type: Number
    MinValue: 0
    Default: 0
  EntryPerEvent:
    Description: Put one entry on the bus for each event, in place of one for each commit.
    Type: String
    AllowedValues: ["true", "false"]
    Default: "false"
  TraceCalls:
    Description: Add each AWS call to the X-Ray traces, at some cost in cold start.
    Type: String
    AllowedValues: ["true", "false"]
    Default: "false"
  LogLevel:
    Type: String
    AllowedValues: [DEBUG, INFO, WARNING]
    Default: INFO
  LogDays:
    Type: Number
    AllowedValues: [1, 3, 7, 14, 30, 90, 180, 365, 731]
    Default: 14
  AlarmEmail:
    Description: An address to subscribe to the alarms.
    Type: String
    Default: ""

Conditions:
  IsProd: !Equals [!Ref Stage, prod]
  IsPrewarmed: !Not [!Equals [!Ref WarmWriteUnits, "4000"]]
  HasSocketPaths: !Equals [!Ref SocketPaths, "true"]
  HasAlarmEmail: !Not [!Equals [!Ref AlarmEmail, ""]]
  CallsBedrock: !And [!Not [!Equals [!Ref BedrockModels, ""]], !Equals [!Ref NoLlm, "false"]]
  HasActionsImage: !Not [!Equals [!FindInMap [Build, Settings, ActionsImage], none]]

Globals:
  Function:
    Runtime: python3.13
    Architectures: [!FindInMap [Build, Settings, Architecture]]
    Handler: app.handler
    MemorySize: 256
    Timeout: 29
    Tracing: Active
    LoggingConfig:
      LogGroup: !Ref Logs
    Environment:
      Variables:
        STACK_NAME: !Ref AWS::StackName
        STACK_TABLE: !Ref Table
        STACK_BUCKET: !Ref Bucket
        STACK_JOB_QUEUE_URL: !Ref JobQueue
        STACK_SOCKET_URL: !Sub https://${SocketApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}/live
        STACK_PROJECT_DIR: /opt/project
        STACK_CONFIG_DIR: /opt/config
        STACK_CONVERSATION_DAYS: !Ref ConversationDays
        STACK_ENABLE_API: "true"
        STACK_TRACE_CALLS: !Ref TraceCalls
        # A gateway waits 30 seconds, so a turn must give up before that.
        REJOINDER_ACTION_TIMEOUT: "25"
        REJOINDER_LEASE_WAIT: "20"
        REJOINDER_TURN_TIMEOUT: "27"
        # Each message that waits takes up an execution.
        REJOINDER_BACKLOG: "10"
        REJOINDER_CORS: !Ref CorsOrigins
        REJOINDER_NO_LLM: !Ref NoLlm
        POWERTOOLS_LOG_LEVEL: !Ref LogLevel
        ORT_DISABLE_TELEMETRY: "1"
        OPENBLAS_NUM_THREADS: "1"
        # Memory that a cold start frees is kept for its next use, in place of being asked for again.
        MALLOC_MMAP_THRESHOLD_: "4194304"
        MALLOC_TRIM_THRESHOLD_: "16777216"

Resources:
  # Data

  Table:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      WarmThroughput: !If [IsPrewarmed, {WriteUnitsPerSecond: !Ref WarmWriteUnits}, !Ref AWS::NoValue]
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
      KeySchema:
        - {AttributeName: pk, KeyType: HASH}
        - {AttributeName: sk, KeyType: RANGE}
      TimeToLiveSpecification: {AttributeName: expires, Enabled: true}
      StreamSpecification: {StreamViewType: NEW_IMAGE}
      SSESpecification: {SSEEnabled: true}
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}
      DeletionProtectionEnabled: !If [IsProd, true, false]

  Bucket:
    Type: AWS::S3::Bucket
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      VersioningConfiguration: {Status: Enabled}
      BucketEncryption:
        ServerSideEncryptionConfiguration:
          - ServerSideEncryptionByDefault: {SSEAlgorithm: AES256}
      PublicAccessBlockConfiguration:
        BlockPublicAcls: true
        BlockPublicPolicy: true
        IgnorePublicAcls: true
        RestrictPublicBuckets: true
      LifecycleConfiguration:
        Rules:
          - {Status: Enabled, Prefix: training/, ExpirationInDays: 7}
          - Status: Enabled
            NoncurrentVersionExpiration: {NoncurrentDays: 30}
            AbortIncompleteMultipartUpload: {DaysAfterInitiation: 1}

  BucketPolicy:
    Type: AWS::S3::BucketPolicy
    Properties:
      Bucket: !Ref Bucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: [!GetAtt Bucket.Arn, !Sub "${Bucket.Arn}/*"]
            Condition: {Bool: {aws:SecureTransport: "false"}}

  AdminSecret:
    Type: AWS::SecretsManager::Secret
    Properties:
      Description: The admin token of the API. Add a jwt_secret key to accept JWTs too.
      GenerateSecretString:
        SecretStringTemplate: "{}"
        GenerateStringKey: auth_token
        PasswordLength: 48
        ExcludePunctuation: true

  Bus:
    Type: AWS::Events::EventBus
    Properties:
      Name: !Ref AWS::StackName

  # Queues. A running worker keeps its message hidden 15 seconds at a time. These timeouts are for one that never started.

  JobQueue:
    Type: AWS::SQS::Queue
    Properties:
      FifoQueue: true
      DeduplicationScope: messageGroup
      FifoThroughputLimit: perMessageGroupId
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 1209600
      VisibilityTimeout: 180
      RedrivePolicy: {deadLetterTargetArn: !GetAtt JobDeadQueue.Arn, maxReceiveCount: 10}

  JobDeadQueue:
    Type: AWS::SQS::Queue
    Properties: {FifoQueue: true, SqsManagedSseEnabled: true, MessageRetentionPeriod: 1209600}

  TimerQueue:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 1209600
      VisibilityTimeout: 180
      RedrivePolicy: {deadLetterTargetArn: !GetAtt TimerDeadQueue.Arn, maxReceiveCount: 10}

  TimerDeadQueue:
    Type: AWS::SQS::Queue
    Properties: {SqsManagedSseEnabled: true, MessageRetentionPeriod: 1209600}

  RelayDeadQueue:
    Type: AWS::SQS::Queue
    Properties: {SqsManagedSseEnabled: true, MessageRetentionPeriod: 1209600}

  ScheduleGroup:
    Type: AWS::Scheduler::ScheduleGroup

  SchedulerRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: scheduler.amazonaws.com}
            Action: sts:AssumeRole
            Condition: {StringEquals: {aws:SourceAccount: !Ref AWS::AccountId}}
      Policies:
        - PolicyName: timers
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: sqs:SendMessage
                Resource: [!GetAtt TimerQueue.Arn, !GetAtt TimerDeadQueue.Arn]

  # Permissions that several functions share

  ReadModelsPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: dynamodb:GetItem
            Resource: !GetAtt Table.Arn
            Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: ["stack#model"]}}
          # Format 1's pointer. An upgrade copies it, and the old functions read it until they are replaced.
          - Effect: Allow
            Action: ssm:GetParameter
            Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/rejoinder/${AWS::StackName}/model
          - {Effect: Allow, Action: s3:GetObject, Resource: !Sub "${Bucket.Arn}/models/*"}
          # Without it, S3 reports a missing key as forbidden.
          - {Effect: Allow, Action: s3:ListBucket, Resource: !GetAtt Bucket.Arn}

  PromoteModelsPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: dynamodb:PutItem
            Resource: !GetAtt Table.Arn
            Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: ["stack#model"]}}
          - Effect: Allow
            Action: [s3:PutObject, s3:AbortMultipartUpload]
            Resource: !Sub "${Bucket.Arn}/models/*"

  RunTurnsPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action:
              - dynamodb:GetItem
              - dynamodb:PutItem
              - dynamodb:UpdateItem
              - dynamodb:DeleteItem
              - dynamodb:Query
              - dynamodb:BatchWriteItem
              - dynamodb:DescribeTable
            Resource: !GetAtt Table.Arn
            Condition: {ForAllValues:StringNotLike: {dynamodb:LeadingKeys: ["stack#*"]}}
          - Effect: Allow
            Action: lambda:InvokeFunction
            Resource: !If [HasActionsImage, !GetAtt ActionsImageFunction.Arn, !GetAtt ActionsFunction.Arn]
          - Effect: Allow
            Action: execute-api:ManageConnections
            Resource: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${SocketApi}/live/*
          - {Effect: Allow, Action: sqs:SendMessage, Resource: !GetAtt JobQueue.Arn}
          - {Effect: Allow, Action: s3:PutObject, Resource: !Sub "${Bucket.Arn}/jobs/*"}
          - Effect: Allow
            Action: [s3:GetObject, s3:PutObject]
            Resource: !Sub "${Bucket.Arn}/attachments/*"
          # For a credential that names a parameter, and for format 1's functions during an upgrade.
          - Effect: Allow
            Action: [ssm:GetParameter, ssm:GetParametersByPath]
            Resource:
              - !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/rejoinder/${AWS::StackName}/config
              - !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/rejoinder/${AWS::StackName}/config/*
          - Effect: Allow
            Action: secretsmanager:GetSecretValue
            Resource:
              - !Sub arn:${AWS::Partition}:secretsmanager:${AWS::Region}:${AWS::AccountId}:secret:rejoinder-variables/${AWS::StackName}/config-??????
              - !Sub arn:${AWS::Partition}:secretsmanager:${AWS::Region}:${AWS::AccountId}:secret:rejoinder/${AWS::StackName}/*
          # Converse needs this action, and no other.
          - !If
            - CallsBedrock
            - {Effect: Allow, Action: bedrock:InvokeModel, Resource: !Split [",", !Ref BedrockModels]}
            - !Ref AWS::NoValue

  EraseFilesPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: s3:ListBucketVersions, Resource: !GetAtt Bucket.Arn}
          - Effect: Allow
            Action: s3:DeleteObjectVersion
            Resource: [!Sub "${Bucket.Arn}/attachments/*", !Sub "${Bucket.Arn}/jobs/*"]

  ReadStreamPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [dynamodb:DescribeStream, dynamodb:GetRecords, dynamodb:GetShardIterator]
            Resource: !GetAtt Table.StreamArn
          - {Effect: Allow, Action: dynamodb:ListStreams, Resource: "*"}
          # For the other parts of a commit that is too large for one item.
          - {Effect: Allow, Action: dynamodb:Query, Resource: !GetAtt Table.Arn}
          - {Effect: Allow, Action: sqs:SendMessage, Resource: !GetAtt RelayDeadQueue.Arn}

  # Layers

  CoreLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: {BuildMethod: makefile, ContextPath: layers, WorkingDirectory: .}
    Properties: {ContentUri: layers/core, CompatibleRuntimes: [python3.13], PublishLambdaVersion: true, RetentionPolicy: Delete}

  CryptoLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: {BuildMethod: makefile, ContextPath: layers, WorkingDirectory: .}
    Properties: {ContentUri: layers/crypto, CompatibleRuntimes: [python3.13], PublishLambdaVersion: true, RetentionPolicy: Delete}

  InferenceLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: {BuildMethod: makefile, ContextPath: layers, WorkingDirectory: .}
    Properties: {ContentUri: layers/inference, CompatibleRuntimes: [python3.13], PublishLambdaVersion: true, RetentionPolicy: Delete}

  TrainingLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: {BuildMethod: makefile, ContextPath: layers, WorkingDirectory: .}
    Properties: {ContentUri: layers/training, CompatibleRuntimes: [python3.13], PublishLambdaVersion: true, RetentionPolicy: Delete}

  ProjectLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: {BuildMethod: makefile, ContextPath: layers, WorkingDirectory: .}
    Properties: {ContentUri: layers/project, CompatibleRuntimes: [python3.13], PublishLambdaVersion: true, RetentionPolicy: Delete}

  # The HTTP API and its functions. SAM publishes no version when only a parameter changes, so each
  # VersionDescription lists the parameters that its function uses. It names the installed model too, so that
  # a SnapStart snapshot is taken after that is live, and again for a new one. Old versions are deleted, since
  # one with SnapStart would go on billing.

  HttpApi:
    Type: AWS::Serverless::HttpApi
    Properties:
      DefaultRouteSettings:
        ThrottlingRateLimit: !Ref RequestsPerSecond
        ThrottlingBurstLimit: !Ref RequestBurst

  WebhookFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile, ContextPath: layers, WorkingDirectory: .}
    Properties:
      Description: Every public route. Runs REST turns, and queues messengers' messages.
      CodeUri: functions/webhook
      Layers: [!Ref CoreLayer, !Ref CryptoLayer, !Ref InferenceLayer, !Ref ProjectLayer]
      MemorySize: !Ref TurnMemory
      AutoPublishAlias: live
      AutoPublishAliasAllProperties: true
      VersionDeletionPolicy: Delete
      SnapStart: {ApplyOn: !Ref SnapStart}
      VersionDescription: !Sub ${SnapStart} ${TurnMemory} ${LogLevel} ${TraceCalls} ${NoLlm} ${ConversationDays} ${CorsOrigins} ${InstalledModel.Model}
      Policies: [!Ref ReadModelsPolicy, !Ref RunTurnsPolicy, !Ref EraseFilesPolicy]
      Environment:
        Variables:
          STACK_INSTALLED_MODEL: !GetAtt InstalledModel.Model
          STACK_ACTIONS_FUNCTION: !If [HasActionsImage, !Ref ActionsImageFunction, !Ref ActionsFunction]
      Events:
        Root: {Type: HttpApi, Properties: {ApiId: !Ref HttpApi, Method: ANY, Path: /}}
        Version: {Type: HttpApi, Properties: {ApiId: !Ref HttpApi, Method: ANY, Path: /version}}
        Channels: {Type: HttpApi, Properties: {ApiId: !Ref HttpApi, Method: ANY, Path: "/webhooks/{proxy+}"}}
        Rooms: {Type: HttpApi, Properties: {ApiId: !Ref HttpApi, Method: ANY, Path: "/api/chat/{proxy+}"}}

  ParseFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile, ContextPath: layers, WorkingDirectory: .}
    Properties:
      Description: POST /model/parse
      CodeUri: functions/parse
      Layers: [!Ref CoreLayer, !Ref CryptoLayer, !Ref InferenceLayer, !Ref ProjectLayer]
      MemorySize: !Ref ParseMemory
      AutoPublishAlias: live
      AutoPublishAliasAllProperties: true
      VersionDeletionPolicy: Delete
      SnapStart: {ApplyOn: !Ref SnapStart}
      VersionDescription: !Sub ${SnapStart} ${ParseMemory} ${LogLevel} ${TraceCalls} ${NoLlm} ${ConversationDays} ${CorsOrigins} ${InstalledModel.Model}
      Policies:
        - !Ref ReadModelsPolicy
        - Statement: [{Effect: Allow, Action: secretsmanager:GetSecretValue, Resource: !Ref AdminSecret}]
      Environment:
        Variables:
          STACK_INSTALLED_MODEL: !GetAtt InstalledModel.Model
          STACK_ADMIN_SECRET: !Ref AdminSecret
      Events:
        Parse: {Type: HttpApi, Properties: {ApiId: !Ref HttpApi, Method: ANY, Path: /model/parse}}

  PredictFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile, ContextPath: layers, WorkingDirectory: .}
    Properties:
      Description: POST /model/predict
      CodeUri: functions/predict
      Layers: [!Ref CoreLayer, !Ref CryptoLayer, !Ref InferenceLayer, !Ref ProjectLayer]
      MemorySize: !Ref ParseMemory
      AutoPublishAlias: live
      AutoPublishAliasAllProperties: true
      VersionDeletionPolicy: Delete
      SnapStart: {ApplyOn: !Ref SnapStart}
      VersionDescription: !Sub ${SnapStart} ${ParseMemory} ${LogLevel} ${TraceCalls} ${NoLlm} ${ConversationDays} ${CorsOrigins} ${InstalledModel.Model}
      Policies:
        - !Ref ReadModelsPolicy
        - Statement: [{Effect: Allow, Action: secretsmanager:GetSecretValue, Resource: !Ref AdminSecret}]
      Environment:
        Variables:
          STACK_INSTALLED_MODEL: !GetAtt InstalledModel.Model
          STACK_ADMIN_SECRET: !Ref AdminSecret
      Events:
        Predict: {Type: HttpApi, Properties: {ApiId: !Ref HttpApi, Method: ANY, Path: /model/predict}}

  ApiFunction:
    Type: AWS::Serverless::Function
    DependsOn: InstalledModel
    Metadata: {BuildMethod: makefile, ContextPath: layers, WorkingDirectory: .}
    Properties:
      Description: The rest of the API, behind the admin token.
      CodeUri: functions/api
      Layers: [!Ref CoreLayer, !Ref CryptoLayer, !Ref InferenceLayer, !Ref ProjectLayer]
      MemorySize: !Ref TurnMemory
      EphemeralStorage: {Size: 2048}
      Policies:
        - !Ref ReadModelsPolicy
        - !Ref PromoteModelsPolicy
        - !Ref RunTurnsPolicy
        - !Ref EraseFilesPolicy
        - Statement:
            - {Effect: Allow, Action: secretsmanager:GetSecretValue, Resource: !Ref AdminSecret}
            - {Effect: Allow, Action: dynamodb:Scan, Resource: !GetAtt Table.Arn}
            - {Effect: Allow, Action: lambda:InvokeFunction, Resource: !GetAtt TrainFunction.Arn}
            # PUT /model may name an archive anywhere in the bucket.
            - {Effect: Allow, Action: s3:GetObject, Resource: !Sub "${Bucket.Arn}/*.tar.gz"}
            - Effect: Allow
              Action: [s3:GetObject, s3:PutObject, s3:DeleteObject]
              Resource: !Sub "${Bucket.Arn}/training/*"
            # To follow a model server.
            - Effect: Allow
              Action: [ssm:GetParameter, ssm:PutParameter, ssm:DeleteParameter]
              Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/rejoinder/${AWS::StackName}/model-server
            - Effect: Allow
              Action: [scheduler:CreateSchedule, scheduler:UpdateSchedule, scheduler:DeleteSchedule]
              Resource: !Sub arn:${AWS::Partition}:scheduler:${AWS::Region}:${AWS::AccountId}:schedule/${ScheduleGroup}/*
            - {Effect: Allow, Action: iam:PassRole, Resource: !GetAtt SchedulerRole.Arn}
      Environment:
        Variables:
          STACK_ADMIN_SECRET: !Ref AdminSecret
          STACK_ACTIONS_FUNCTION: !If [HasActionsImage, !Ref ActionsImageFunction, !Ref ActionsFunction]
          STACK_TRAIN_FUNCTION: !Ref TrainFunction
          BUCKET_NAME: !Ref Bucket
          STACK_SCHEDULE_GROUP: !Ref ScheduleGroup
          STACK_SCHEDULER_ROLE_ARN: !GetAtt SchedulerRole.Arn
          REJOINDER_INSPECTOR: !Ref Inspector
      Events:
        Others: {Type: HttpApi, Properties: {ApiId: !Ref HttpApi, Method: ANY, Path: $default}}

  PullModelPolicy:
    Type: AWS::IAM::Policy
    Properties:
      PolicyName: pull-model
      Roles: [!Ref SchedulerRole]
      PolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: lambda:InvokeFunction, Resource: !GetAtt ApiFunction.Arn}]

  TrainFunction:
    Type: AWS::Serverless::Function
    DependsOn: InstalledModel
    Metadata: {BuildMethod: makefile, ContextPath: layers, WorkingDirectory: .}
    Properties:
      Description: Training and evaluation, as jobs of the api function.
      CodeUri: functions/train
      Layers: [!Ref CoreLayer, !Ref InferenceLayer, !Ref TrainingLayer, !Ref ProjectLayer]
      MemorySize: 3008
      Timeout: 900
      EphemeralStorage: {Size: 4096}
      EventInvokeConfig: {MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 900}
      Policies:
        - !Ref ReadModelsPolicy
        - Statement:
            - Effect: Allow
              Action: [s3:GetObject, s3:PutObject, s3:DeleteObject]
              Resource: !Sub "${Bucket.Arn}/training/*"
            - {Effect: Allow, Action: s3:GetObject, Resource: !Sub "${Bucket.Arn}/*.tar.gz"}
            - Effect: Allow
              Action: [s3:PutObject, s3:AbortMultipartUpload]
              Resource: !Sub "${Bucket.Arn}/models/*"
      Environment:
        Variables:
          XDG_CACHE_HOME: /tmp/cache

  ActionsFunction:
    Type: AWS::Serverless::Function
    DependsOn: InstalledModel
    Metadata: {BuildMethod: makefile, ContextPath: layers, WorkingDirectory: .}
    Properties:
      Description: The project's custom actions. Add what they may do to Policies.
      CodeUri: functions/actions
      MemorySize: 512
      Policies:
        - Statement:
            - Effect: Allow
              Action: secretsmanager:GetSecretValue
              Resource: !Sub arn:${AWS::Partition}:secretsmanager:${AWS::Region}:${AWS::AccountId}:secret:rejoinder-variables/${AWS::StackName}/actions-??????
            # For format 1's function, until an upgrade has replaced it.
            - Effect: Allow
              Action: ssm:GetParametersByPath
              Resource:
                - !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/rejoinder/${AWS::StackName}/actions
                - !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/rejoinder/${AWS::StackName}/actions/*
            # The chat store's items, and no conversation's.
            - Effect: Allow
              Action:
                - dynamodb:GetItem
                - dynamodb:PutItem
                - dynamodb:UpdateItem
                - dynamodb:DeleteItem
                - dynamodb:Query
                - dynamodb:BatchWriteItem
              Resource: !GetAtt Table.Arn
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: ["chat#*"]}}
      Environment:
        Variables:
          STACK_PROJECT_DIR: /var/task/project
          STACK_CONFIG_DIR: /var/task/config

  ActionsImageFunction:
    Type: AWS::Lambda::Function
    DependsOn: InstalledModel
    Condition: HasActionsImage
    Properties:
      Description: The project's custom actions, where they are too big for a zip.
      # Written plainly, it would make `sam deploy` ask everyone for an image repository.
      PackageType: !Join ["", [Image]]
      Code: {ImageUri: !FindInMap [Build, Settings, ActionsImage]}
      Architectures: [!FindInMap [Build, Settings, Architecture]]
      Role: !GetAtt ActionsFunctionRole.Arn
      MemorySize: 2048
      Timeout: 29
      TracingConfig: {Mode: Active}
      LoggingConfig: {LogGroup: !Ref Logs}
      Environment:
        Variables:
          STACK_NAME: !Ref AWS::StackName
          STACK_TABLE: !Ref Table
          STACK_PROJECT_DIR: /var/task/project
          STACK_CONFIG_DIR: /var/task/config
          POWERTOOLS_LOG_LEVEL: !Ref LogLevel

  # Queue and stream consumers. The mappings are written out because SAM's own grant every queue and stream.

  WorkerFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile, ContextPath: layers, WorkingDirectory: .}
    Properties:
      Description: Runs messengers' turns and sends, in order for each conversation.
      CodeUri: functions/worker
      Layers: [!Ref CoreLayer, !Ref CryptoLayer, !Ref InferenceLayer, !Ref ProjectLayer]
      MemorySize: !Ref TurnMemory
      Timeout: 120
      AutoPublishAlias: live
      AutoPublishAliasAllProperties: true
      VersionDeletionPolicy: Delete
      SnapStart: {ApplyOn: !Ref SnapStart}
      VersionDescription: !Sub ${SnapStart} ${TurnMemory} ${LogLevel} ${TraceCalls} ${NoLlm} ${ConversationDays} ${CorsOrigins} ${InstalledModel.Model}
      Policies:
        - !Ref ReadModelsPolicy
        - !Ref RunTurnsPolicy
        - !Ref EraseFilesPolicy
        - Statement:
            - Effect: Allow
              Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:GetQueueAttributes, sqs:ChangeMessageVisibility]
              Resource: !GetAtt JobQueue.Arn
            - {Effect: Allow, Action: s3:GetObject, Resource: !Sub "${Bucket.Arn}/jobs/*"}
      Environment:
        Variables:
          REJOINDER_TURN_TIMEOUT: "100"
          STACK_INSTALLED_MODEL: !GetAtt InstalledModel.Model
          STACK_ACTIONS_FUNCTION: !If [HasActionsImage, !Ref ActionsImageFunction, !Ref ActionsFunction]

  WorkerMapping:
    Type: AWS::Lambda::EventSourceMapping
    Properties:
      FunctionName: !Ref WorkerFunction.Alias
      EventSourceArn: !GetAtt JobQueue.Arn
      # In a batch, a slow or poisoned job would hold up other people's.
      BatchSize: 1
      # Each turn needs a second execution for its actions, which uncapped workers would leave none of.
      ScalingConfig: {MaximumConcurrency: !Ref QueueConcurrency}
      FunctionResponseTypes: [ReportBatchItemFailures]

  ReminderFunction:
    Type: AWS::Serverless::Function
    DependsOn: InstalledModel
    Metadata: {BuildMethod: makefile, ContextPath: layers, WorkingDirectory: .}
    Properties:
      Description: Runs reminders and other jobs that have a time.
      CodeUri: functions/reminder
      Layers: [!Ref CoreLayer, !Ref CryptoLayer, !Ref InferenceLayer, !Ref ProjectLayer]
      MemorySize: !Ref TurnMemory
      Timeout: 120
      Policies:
        - !Ref ReadModelsPolicy
        - !Ref RunTurnsPolicy
        - !Ref EraseFilesPolicy
        - Statement:
            - Effect: Allow
              Action:
                - sqs:ReceiveMessage
                - sqs:DeleteMessage
                - sqs:GetQueueAttributes
                - sqs:ChangeMessageVisibility
                - sqs:SendMessage
              Resource: !GetAtt TimerQueue.Arn
            - {Effect: Allow, Action: s3:GetObject, Resource: !Sub "${Bucket.Arn}/jobs/*"}
      Environment:
        Variables:
          REJOINDER_TURN_TIMEOUT: "100"
          STACK_ACTIONS_FUNCTION: !If [HasActionsImage, !Ref ActionsImageFunction, !Ref ActionsFunction]
          STACK_TIMER_QUEUE_URL: !Ref TimerQueue
          STACK_TIMER_QUEUE_ARN: !GetAtt TimerQueue.Arn
          STACK_TIMER_DEAD_QUEUE_ARN: !GetAtt TimerDeadQueue.Arn
          STACK_SCHEDULE_GROUP: !Ref ScheduleGroup
          STACK_SCHEDULER_ROLE_ARN: !GetAtt SchedulerRole.Arn

  ReminderMapping:
    Type: AWS::Lambda::EventSourceMapping
    Properties:
      FunctionName: !Ref ReminderFunction
      EventSourceArn: !GetAtt TimerQueue.Arn
      BatchSize: 1
      ScalingConfig: {MaximumConcurrency: !Ref QueueConcurrency}
      FunctionResponseTypes: [ReportBatchItemFailures]

  RelayFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile, ContextPath: layers, WorkingDirectory: .}
    Properties:
      Description: Publishes committed events on the bus.
      CodeUri: functions/relay
      Layers: [!Ref CoreLayer]
      Timeout: 60
      Policies:
        - !Ref ReadStreamPolicy
        - Statement: [{Effect: Allow, Action: [events:PutEvents, events:DescribeEventBus], Resource: !GetAtt Bus.Arn}]
      Environment:
        Variables:
          STACK_BUS: !Ref Bus
          STACK_ENTRY_PER_EVENT: !Ref EntryPerEvent

  RelayMapping:
    Type: AWS::Lambda::EventSourceMapping
    Properties:
      FunctionName: !Ref RelayFunction
      EventSourceArn: !GetAtt Table.StreamArn
      StartingPosition: TRIM_HORIZON
      FilterCriteria:
        Filters:
          - Pattern: '{"eventName": ["INSERT"], "dynamodb": {"NewImage": {"publish": {"BOOL": [true]}}}}'
      BatchSize: 100
      MaximumBatchingWindowInSeconds: 1
      # Tried again and again until just before the stream forgets the record.
      MaximumRecordAgeInSeconds: 82800
      FunctionResponseTypes: [ReportBatchItemFailures]
      DestinationConfig: {OnFailure: {Destination: !GetAtt RelayDeadQueue.Arn}}

  DispatchFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile, ContextPath: layers, WorkingDirectory: .}
    Properties:
      Description: Queues or schedules committed jobs. Apart from the relay, so that a bus outage delays no reminder.
      CodeUri: functions/dispatch
      Layers: [!Ref CoreLayer]
      Timeout: 60
      Policies:
        - !Ref ReadStreamPolicy
        - !Ref EraseFilesPolicy
        - Statement:
            - {Effect: Allow, Action: sqs:SendMessage, Resource: [!GetAtt JobQueue.Arn, !GetAtt TimerQueue.Arn]}
            - {Effect: Allow, Action: s3:PutObject, Resource: !Sub "${Bucket.Arn}/jobs/*"}
            - Effect: Allow
              Action: scheduler:CreateSchedule
              Resource: !Sub arn:${AWS::Partition}:scheduler:${AWS::Region}:${AWS::AccountId}:schedule/${ScheduleGroup}/*
            - {Effect: Allow, Action: iam:PassRole, Resource: !GetAtt SchedulerRole.Arn}
      Environment:
        Variables:
          STACK_TIMER_QUEUE_URL: !Ref TimerQueue
          STACK_TIMER_QUEUE_ARN: !GetAtt TimerQueue.Arn
          STACK_TIMER_DEAD_QUEUE_ARN: !GetAtt TimerDeadQueue.Arn
          STACK_SCHEDULE_GROUP: !Ref ScheduleGroup
          STACK_SCHEDULER_ROLE_ARN: !GetAtt SchedulerRole.Arn

  DispatchMapping:
    Type: AWS::Lambda::EventSourceMapping
    Properties:
      FunctionName: !Ref DispatchFunction
      EventSourceArn: !GetAtt Table.StreamArn
      StartingPosition: TRIM_HORIZON
      FilterCriteria:
        Filters:
          - Pattern: '{"eventName": ["INSERT"], "dynamodb": {"NewImage": {"jobs": {"BOOL": [true]}}}}'
          # A room that has expired, whose files must go too.
          - Pattern: '{"eventName": ["REMOVE"], "dynamodb": {"Keys": {"pk": {"S": [{"prefix": "conversation#room:"}]}, "sk": {"S": ["head"]}}}}'
      BatchSize: 100
      MaximumRecordAgeInSeconds: 82800
      FunctionResponseTypes: [ReportBatchItemFailures]
      DestinationConfig: {OnFailure: {Destination: !GetAtt RelayDeadQueue.Arn}}

  # The WebSocket API

  SocketFunction:
    Type: AWS::Serverless::Function
    DependsOn: InstalledModel
    Metadata: {BuildMethod: makefile, ContextPath: layers, WorkingDirectory: .}
    Properties:
      Description: socket.io and rooms, over the WebSocket API.
      CodeUri: functions/socket
      Layers: [!Ref CoreLayer, !Ref CryptoLayer, !Ref InferenceLayer, !Ref ProjectLayer]
      MemorySize: !Ref TurnMemory
      Policies: [!Ref ReadModelsPolicy, !Ref RunTurnsPolicy, !Ref EraseFilesPolicy]
      Environment:
        Variables:
          STACK_ACTIONS_FUNCTION: !If [HasActionsImage, !Ref ActionsImageFunction, !Ref ActionsFunction]

  # Nothing can be sent during $connect, so the function calls itself to greet the client afterwards.
  SocketOpenedPolicy:
    Type: AWS::IAM::Policy
    Properties:
      PolicyName: opened
      Roles: [!Ref SocketFunctionRole]
      PolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: lambda:InvokeFunction, Resource: !GetAtt SocketFunction.Arn}]

  SocketApi:
    Type: AWS::ApiGatewayV2::Api
    Properties:
      Name: !Sub ${AWS::StackName}-sockets
      ProtocolType: WEBSOCKET
      RouteSelectionExpression: $request.body.action

  SocketIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties:
      ApiId: !Ref SocketApi
      IntegrationType: AWS_PROXY
      IntegrationUri: !Sub arn:${AWS::Partition}:apigateway:${AWS::Region}:lambda:path/2015-03-31/functions/${SocketFunction.Arn}/invocations

  SocketConnectRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref SocketApi, RouteKey: $connect, Target: !Sub "integrations/${SocketIntegration}"}

  SocketMessageRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref SocketApi, RouteKey: $default, Target: !Sub "integrations/${SocketIntegration}"}

  SocketDisconnectRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref SocketApi, RouteKey: $disconnect, Target: !Sub "integrations/${SocketIntegration}"}

  SocketStage:
    Type: AWS::ApiGatewayV2::Stage
    DependsOn: [SocketConnectRoute, SocketMessageRoute, SocketDisconnectRoute]
    Properties:
      ApiId: !Ref SocketApi
      StageName: live
      AutoDeploy: true
      DefaultRouteSettings:
        ThrottlingRateLimit: !Ref RequestsPerSecond
        ThrottlingBurstLimit: !Ref RequestBurst

  SocketPermission:
    Type: AWS::Lambda::Permission
    Properties:
      FunctionName: !Ref SocketFunction
      Action: lambda:InvokeFunction
      Principal: apigateway.amazonaws.com
      SourceArn: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${SocketApi}/*

  # A WebSocket API takes no path after its stage, so the client's path travels in a header.
  SocketRewrite:
    Type: AWS::CloudFront::Function
    Condition: HasSocketPaths
    Properties:
      Name: !Sub ${SocketApi}-socket-path
      AutoPublish: true
      FunctionConfig: {Comment: Moves a socket's path to a header, Runtime: cloudfront-js-2.0}
      FunctionCode: |
        function handler(event) {
          var request = event.request;
          request.headers["x-socket-path"] = { value: request.uri };
          request.uri = "/live";
          return request;
        }

  Site:
    Type: AWS::CloudFront::Distribution
    Condition: HasSocketPaths
    Properties:
      DistributionConfig:
        Enabled: true
        Origins:
          - Id: http
            DomainName: !Sub ${HttpApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}
            CustomOriginConfig: {OriginProtocolPolicy: https-only, OriginSSLProtocols: [TLSv1.2]}
          - Id: sockets
            DomainName: !Sub ${SocketApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}
            CustomOriginConfig: {OriginProtocolPolicy: https-only, OriginSSLProtocols: [TLSv1.2]}
        # Otherwise one caller's error is served to others for ten seconds.
        CustomErrorResponses:
          - {ErrorCode: 404, ErrorCachingMinTTL: 0}
          - {ErrorCode: 500, ErrorCachingMinTTL: 0}
          - {ErrorCode: 502, ErrorCachingMinTTL: 0}
          - {ErrorCode: 503, ErrorCachingMinTTL: 0}
          - {ErrorCode: 504, ErrorCachingMinTTL: 0}
        # The two ids are AWS's managed policies CachingDisabled and AllViewerExceptHostHeader.
        DefaultCacheBehavior:
          TargetOriginId: http
          ViewerProtocolPolicy: https-only
          AllowedMethods: [GET, HEAD, OPTIONS, PUT, PATCH, POST, DELETE]
          CachePolicyId: 4135ea2d-6df8-44a3-9df3-4b5a84be39ad
          OriginRequestPolicyId: b689b0a8-53d0-40ab-baf2-68738e2966ac
        CacheBehaviors:
          - PathPattern: /ws/*
            TargetOriginId: sockets
            ViewerProtocolPolicy: https-only
            CachePolicyId: 4135ea2d-6df8-44a3-9df3-4b5a84be39ad
            OriginRequestPolicyId: b689b0a8-53d0-40ab-baf2-68738e2966ac
            FunctionAssociations: [{EventType: viewer-request, FunctionARN: !GetAtt SocketRewrite.FunctionARN}]
          - PathPattern: /socket.io*
            TargetOriginId: sockets
            ViewerProtocolPolicy: https-only
            CachePolicyId: 4135ea2d-6df8-44a3-9df3-4b5a84be39ad
            OriginRequestPolicyId: b689b0a8-53d0-40ab-baf2-68738e2966ac
            FunctionAssociations: [{EventType: viewer-request, FunctionARN: !GetAtt SocketRewrite.FunctionARN}]

  # The model that `sam build` trained. Every function that reads the pointer or the variables waits for it.

  InstallFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile, ContextPath: layers, WorkingDirectory: .}
    Properties:
      Description: Carries the built model, and makes it live during a deployment.
      CodeUri: functions/install
      Layers: [!Ref CoreLayer]
      MemorySize: 512
      Timeout: 300
      AutoPublishAlias: live
      AutoPublishAliasAllProperties: true
      VersionDeletionPolicy: Delete
      Policies:
        - !Ref ReadModelsPolicy
        - !Ref PromoteModelsPolicy
        # To copy the variables of format 1.
        - Statement:
            - Effect: Allow
              Action: ssm:GetParametersByPath
              Resource:
                - !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/rejoinder/${AWS::StackName}/config
                - !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/rejoinder/${AWS::StackName}/config/*
                - !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/rejoinder/${AWS::StackName}/actions
                - !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/rejoinder/${AWS::StackName}/actions/*
            - Effect: Allow
              Action:
                - secretsmanager:CreateSecret
                - secretsmanager:GetSecretValue
                - secretsmanager:PutSecretValue
                - secretsmanager:UpdateSecretVersionStage
              Resource: !Sub arn:${AWS::Partition}:secretsmanager:${AWS::Region}:${AWS::AccountId}:secret:rejoinder-variables/${AWS::StackName}/*
        # To let a first deployment that fails be rolled back whole.
        - Statement:
            - {Effect: Allow, Action: cloudformation:DescribeStacks, Resource: !Ref AWS::StackId}
            - {Effect: Allow, Action: s3:ListBucketVersions, Resource: !GetAtt Bucket.Arn}
            - Effect: Allow
              Action: s3:DeleteObjectVersion
              Resource: !Sub "${Bucket.Arn}/models/*"
            - {Effect: Allow, Action: [dynamodb:DescribeTable, dynamodb:UpdateTable], Resource: !GetAtt Table.Arn}

  InstalledModel:
    Type: Custom::InstalledModel
    Properties:
      ServiceToken: !GetAtt InstallFunction.Arn
      ServiceTimeout: 600
      # Changes with the function's code, and so with the model.
      Build: !Ref InstallFunction.Version
      Format: "2"

  # Watching

  Logs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: !Ref LogDays

  Alarms:
    Type: AWS::SNS::Topic

  AlarmSubscription:
    Type: AWS::SNS::Subscription
    Condition: HasAlarmEmail
    Properties: {TopicArn: !Ref Alarms, Protocol: email, Endpoint: !Ref AlarmEmail}

  # One filter covers every function: what they log as errors, and Lambda's reports of crashes and timeouts.
  ErrorFilter:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref Logs
      FilterPattern: '?"\"level\":\"ERROR\"" ?"[ERROR]" ?"Status: error" ?"Status: timeout" ?"Task timed out"'
      MetricTransformations:
        - {MetricNamespace: !Sub "rejoinder/${AWS::StackName}", MetricName: Errors, MetricValue: "1"}

  ErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A function logged an error, crashed or timed out.
      Namespace: !Sub rejoinder/${AWS::StackName}
      MetricName: Errors
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  GatewayErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The HTTP API answered with a 5xx.
      Namespace: AWS/ApiGateway
      MetricName: 5xx
      Dimensions: [{Name: ApiId, Value: !Ref HttpApi}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  JobDeadQueueAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A message or send failed ten times.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt JobDeadQueue.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  TimerDeadQueueAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A reminder could not be run.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt TimerDeadQueue.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  RelayDeadQueueAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Commits left the stream unpublished or with their jobs unqueued.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt RelayDeadQueue.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  RelayLagAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Events are over five minutes late for the bus.
      Namespace: AWS/Lambda
      MetricName: IteratorAge
      Dimensions: [{Name: FunctionName, Value: !Ref RelayFunction}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 300000
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  DispatchLagAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Jobs are over five minutes late for their queues.
      Namespace: AWS/Lambda
      MetricName: IteratorAge
      Dimensions: [{Name: FunctionName, Value: !Ref DispatchFunction}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 300000
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  Dashboard:
    Type: AWS::CloudWatch::Dashboard
    Properties:
      DashboardBody: !Sub |
        {"widgets": [
          {"type": "metric", "width": 8, "properties": {"title": "Turns", "region": "${AWS::Region}", "stat": "Sum", "metrics": [
            ["rejoinder/${AWS::StackName}", "Turns"], [".", "Fallbacks"], [".", "ActionFailures"]]}},
          {"type": "metric", "width": 8, "properties": {"title": "Turn latency", "region": "${AWS::Region}", "metrics": [
            ["rejoinder/${AWS::StackName}", "TurnLatency", {"stat": "p50"}], [".", "TurnLatency", {"stat": "p99"}]]}},
          {"type": "metric", "width": 8, "properties": {"title": "Errors and cold starts", "region": "${AWS::Region}", "stat": "Sum", "metrics": [
            ["rejoinder/${AWS::StackName}", "Errors"], [".", "ColdStarts"]]}},
          {"type": "metric", "width": 8, "properties": {"title": "HTTP API", "region": "${AWS::Region}", "stat": "Sum", "metrics": [
            ["AWS/ApiGateway", "Count", "ApiId", "${HttpApi}"], [".", "4xx", ".", "."], [".", "5xx", ".", "."]]}},
          {"type": "metric", "width": 8, "properties": {"title": "Oldest waiting job, in seconds", "region": "${AWS::Region}", "stat": "Maximum", "metrics": [
            ["AWS/SQS", "ApproximateAgeOfOldestMessage", "QueueName", "${JobQueue.QueueName}"], [".", ".", ".", "${TimerQueue.QueueName}"]]}},
          {"type": "metric", "width": 8, "properties": {"title": "Table capacity", "region": "${AWS::Region}", "stat": "Sum", "metrics": [
            ["AWS/DynamoDB", "ConsumedReadCapacityUnits", "TableName", "${Table}"], [".", "ConsumedWriteCapacityUnits", ".", "."]]}},
          {"type": "metric", "width": 12, "properties": {"title": "Language model tokens", "region": "${AWS::Region}", "stat": "Sum", "metrics": [
            ["rejoinder/${AWS::StackName}", "LlmPromptTokens"], [".", "LlmCompletionTokens"]]}},
          {"type": "metric", "width": 12, "properties": {"title": "Language model latency and failures", "region": "${AWS::Region}", "metrics": [
            ["rejoinder/${AWS::StackName}", "LlmLatency", {"stat": "p50"}], [".", "LlmFailures", {"stat": "Sum", "yAxis": "right"}]]}},
          {"type": "alarm", "width": 24, "height": 3, "properties": {"title": "Alarms", "alarms": [
            "${ErrorsAlarm.Arn}", "${GatewayErrorsAlarm.Arn}", "${JobDeadQueueAlarm.Arn}", "${TimerDeadQueueAlarm.Arn}",
            "${RelayDeadQueueAlarm.Arn}", "${RelayLagAlarm.Arn}", "${DispatchLagAlarm.Arn}"]}}
        ]}

Outputs:
  ApiUrl:
    Description: Post {"sender":"me","message":"hi"} to /webhooks/rest/webhook here.
    Value: !Sub https://${HttpApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}
  SocketUrl:
    Value: !Sub wss://${SocketApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}/live
  SiteUrl:
    Condition: HasSocketPaths
    Description: The HTTP API and the sockets, at their usual paths.
    Value: !Sub https://${Site.DomainName}
  AdminSecret:
    Description: The secret that holds the admin token.
    Value: !Ref AdminSecret
  Format:
    Description: Tells rejoinder which of its releases this stack suits.
    Value: "2"
  NoLlm: {Value: !Ref NoLlm}
  Table: {Value: !Ref Table}
  Bucket: {Value: !Ref Bucket}
  Bus: {Value: !Ref Bus}
  JobQueue: {Value: !Ref JobQueue}
  JobDeadQueue: {Value: !Ref JobDeadQueue}
  TimerQueue: {Value: !Ref TimerQueue}
  TimerDeadQueue: {Value: !Ref TimerDeadQueue}
  RelayDeadQueue: {Value: !Ref RelayDeadQueue}
  ScheduleGroup: {Value: !Ref ScheduleGroup}
  Logs: {Value: !Ref Logs}
  Alarms: {Value: !Ref Alarms}
